version: 2
name: numba
format: llvm
summary: Numba's runtime, NRT

counting:
  arguments: held
  references: stay-with-names
  finalizers: hidden
  exceptions: none
  failures: leak

# A function raises by storing the exception through a parameter.
failure-stores:
  parameter: excinfo
  metadata: numba_exception_output

functions:
  NRT_incref: retain
  NRT_decref: release

  # Freeing these has no effect of its own, so an array that is never read can go.
  ? NRT_MemInfo_alloc NRT_MemInfo_alloc_safe NRT_MemInfo_alloc_aligned
    NRT_MemInfo_alloc_safe_aligned
  : {effects: use, operands: ignore, result-owns: 1, result-aliases: nothing, allocates: heap}
  ? NRT_MemInfo_alloc_dtor NRT_MemInfo_alloc_dtor_safe NRT_MemInfo_new_varsize
    NRT_MemInfo_new_varsize_dtor
  : {effects: use, operands: ignore, result-owns: 1, result-aliases: nothing}

  # These touch no count, or only add to one.
  ? NRT_MemInfo_data_fast NRT_MemInfo_varsize_alloc NRT_MemInfo_varsize_realloc NRT_Allocate
    numba_attempt_nocopy_reshape numba_list_new numba_list_base_ptr numba_list_size_address
    numba_list_length numba_list_allocated numba_list_set_method_table numba_list_append
    numba_dict_new_sized numba_dict_set_method_table numba_dict_length numba_dict_iter
    numba_dict_iter_next numba_dict_iter_sizeof
  : {effects: use, operands: borrow}

  # What `sys.getrefcount` is to Python.
  NRT_MemInfo_refcount: {effects: [use, observe], operands: borrow}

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
  pointers: typed

result-parameter: retptr

# A function raises by storing the exception through a parameter.
failure-stores:
  parameter: excinfo
  metadata: numba_exception_output

stack:
  fixed-bytes: 16384
  leaf-functions:
    - NRT_Reallocate NRT_MemInfo_varsize_free numba_list_* numba_dict_* numba_set_* numba_rnd_*
    - numba_get_np_random_state numba_get_py_random_state numba_get_internal_random_state
    - numba_poisson_ptrs numba_gamma* numba_lgamma* numba_erf* numba_frexp* numba_ldexp* numba_cpow*
    - numba_exp2* numba_log2* numba_nextafter* numba_gettyperecord numba_get_PyUnicode_ExtendedCase
    - numba_fatal_error numba_gil_ensure numba_gil_release Py_FatalError get_num_threads get_thread_id
    - tn_views_allow_any_order

functions:
  NRT_incref: retain
  NRT_decref: release

  # Freeing these has no effect of its own, so an array that is never read can go.
  NRT_MemInfo_alloc:
    {effects: use, operands: ignore, result-owns: 1, result-aliases: nothing, allocates: heap,
     block: {size-operand: 0, align: 16, header: [count, zero, zero, data, size, zero]}}
  NRT_MemInfo_alloc_aligned:
    {effects: use, operands: ignore, result-owns: 1, result-aliases: nothing, allocates: heap,
     block: {size-operand: 0, align: 16, align-operand: 1,
             header: [count, zero, zero, data, size, zero]}}
  NRT_MemInfo_alloc_safe NRT_MemInfo_alloc_safe_aligned:
    {effects: use, operands: ignore, result-owns: 1, result-aliases: nothing, allocates: heap}

  # Instances of a jitclass, and lists. Numba fills these with zeros itself.
  NRT_MemInfo_alloc_dtor NRT_MemInfo_new_varsize_dtor:
    {effects: use, operands: ignore, result-owns: 1, result-aliases: nothing,
     block: {size-operand: 0, align: 16, destructor-operand: 1, unwritten: undefined,
             header: [count, zero, zero, data, size, zero]}}
  NRT_MemInfo_alloc_dtor_safe NRT_MemInfo_new_varsize:
    {effects: use, operands: ignore, result-owns: 1, result-aliases: nothing}

  NRT_Allocate:
    {effects: use, operands: ignore, allocates: heap, block: {size-operand: 0, align: 16}}
  NRT_Free: {effects: use, operands: borrow, storage: free}
  NRT_MemInfo_varsize_realloc: {effects: use, operands: borrow, resizes: true}
  NRT_MemInfo_data_fast: {effects: use, operands: borrow, storage: read}

  # BLAS, LAPACK and the like work on the arrays that they are lent, and keep none.
  ? numba_xx* numba_ez_* numba_raw_* numba_xgesv numba_attempt_nocopy_reshape
  : {effects: use, operands: borrow, storage: touch, follows-pointers: false}

  # tenure's own test of overlap.
  tn_views_allow_any_order: {effects: use, operands: borrow, storage: touch, follows-pointers: false}

  # A set that cannot grow is left without data.
  NRT_MemInfo_varsize_alloc: {effects: [use, break], operands: borrow}

  # These touch no count, or only add to one.
  ? numba_list_new numba_list_base_ptr numba_list_size_address
    numba_list_length numba_list_allocated numba_list_set_method_table numba_list_append
    numba_dict_new_sized numba_dict_set_method_table numba_dict_length numba_dict_iter
    numba_dict_iter_next numba_dict_iter_sizeof
  : {effects: use, operands: borrow}

  # What `sys.getrefcount` is to Python.
  NRT_MemInfo_refcount: {effects: [use, observe], operands: borrow}

version: 2
name: fir
format: mlir
summary: Flang's FIR and HLFIR, private storage in OpenMP and OpenACC, and the Fortran runtime

# A derived type may have a finalizer or a defined assignment.
storage-unless:
  type: ["!fir.type", "!fir.class"]
  attribute: [volatile, asynchronous]

stack:
  own-regions: omp.parallel
  shared-regions: [omp.wsloop omp.loop_nest omp.single omp.master omp.masked omp.critical]
  leaf-operations:
    - omp.parallel omp.wsloop omp.loop_nest omp.simd omp.single omp.master omp.masked omp.critical
    - omp.barrier omp.yield omp.terminator omp.threadprivate omp.atomic.* complex.*
    - fir.box_* fir.boxchar_len fir.addc fir.subc fir.mulc fir.divc fir.negc fir.cmpc fir.field_index
    - fir.insert_* fir.extract_value fir.select fir.select_case fir.iterate_while
    - fir.string_lit fir.is_contiguous_box fir.volatile_cast llvm.intr.*
  # These call the program only for a derived type.
  leaf-functions:
    - _FortranAioBegin* _FortranAioEndIoStatement _FortranAioOutputReal* _FortranAioOutputInteger*
    - _FortranAioOutputAscii _FortranAioOutputLogical _FortranAioOutputComplex*
    - _FortranAioOutputDescriptor _FortranAStopStatement* _FortranAReportFatalUserError
    - _FortranAAssign* _FortranACopyInAssign _FortranACopyOutAssign _FortranAAllocatable*
    - _FortranAMatmul* _FortranAMod* _FortranARandomNumber _FortranACharacterCompare* _FortranATrim
    - _FortranAMaxloc* _FortranAMinloc* _FortranACshift* _FortranAEoshift* _FortranAPack
    - _FortranAReshape _FortranASpread _FortranATranspose _FortranAPushArrayConstructor*
    - _FortranAInitArrayConstructorVector

operations:
  fir.call: call
  fir.if: choice
  fir.do_loop: for
  fir.result: yield
  fir.unreachable: unreachable

  fir.allocmem: {role: pure, allocates: heap, block: {align: 16}}
  fir.alloca: {role: pure, allocates: stack}
  fir.freemem: {effects: use, storage: free}
  fir.load: {effects: use, storage: read}
  fir.store: {effects: use, storage: [stored, write]}
  fir.copy: {effects: use, storage: [source, write]}
  fir.save_result: {effects: use, operands: borrow, storage: [none, touch, none]}
  fir.declare hlfir.declare: {role: pure, storage: [name, none]}
  ? fir.embox fir.rebox fir.emboxchar fir.box_addr fir.array_coor fir.coordinate_of hlfir.designate
  : {role: pure, storage: [view, none]}

  # An integer may be any address.
  fir.convert:
    {role: pure, storage: view, arithmetic: to-number,
     storage-unless: {type: ["(i64) -> !*", "(index) -> !*"]}}

  # Given the address of a descriptor, it writes or reallocates what that points to.
  hlfir.assign:
    effects: use
    storage: [stored, write]
    storage-unless: {type: "!fir.ref<!fir.box<*", attribute: realloc}

  # Flang's recipes for intrinsic types only allocate, copy and free.
  acc.private acc.firstprivate: {role: pure, storage: [view, none], storage-if: {type: "!fir.*"}}
  ? omp.parallel omp.wsloop omp.simd omp.task acc.loop acc.parallel acc.serial acc.kernels
  : {role: private, storage-if: {type: "!fir.*"}}

  fir.box_dims fir.box_elesize: {role: pure, storage: touch}
  fir.zero_bits fir.absent: {role: pure, result-null: true}
  ? fir.shape fir.shape_shift fir.shift fir.slice fir.address_of
    fir.dummy_scope fir.undefined fir.unboxchar fir.no_reassoc hlfir.no_reassoc fir.is_present
  : pure

# Where a call takes a descriptor for an error message, it may write that too.
functions:
  ? _FortranAAssign _FortranAAssignTemporary _FortranAAssignExplicitLengthCharacter _FortranATrim
    _FortranAAllocatableSetBounds _FortranAPointerSetBounds
  : {operands: borrow, storage: [deep-write, touch]}
  ? _FortranASum* _FortranAProduct* _FortranAMaxval* _FortranAMinval* _FortranADotProduct*
    _FortranANorm2* _FortranAAll _FortranAAny _FortranACount _FortranAIsContiguous
  : {effects: use, operands: borrow, storage: touch}
  _FortranAAllocatableAllocate _FortranAAllocatableAllocateSource _FortranAPointerAllocateSource:
    {storage: [deep-write, none, none, write, none]}
  _FortranAPointerAllocate _FortranAPointerDeallocate _FortranAAllocatableDeallocate:
    {storage: [deep-write, none, write, none]}
  _FortranADestroy _FortranAInitialize: {storage: [write, none]}

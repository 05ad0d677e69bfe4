version: 1
name: fir
format: mlir
summary: Flang's FIR and HLFIR, private storage in OpenMP and OpenACC, and the Fortran runtime

# A derived type may have a finalizer or a defined assignment, and an integer may be any address.
keep-mentions: ["!fir.type<", "!fir.class<", volatile, asynchronous, "(i64) -> !", "(index) -> !"]

operations:
  fir.call: call
  fir.if: choice
  fir.do_loop: for
  fir.result: yield
  fir.unreachable: unreachable

  fir.allocmem: {role: pure, allocates: heap}
  fir.alloca: {role: pure, allocates: stack}
  fir.freemem: {effects: use, storage: free}
  fir.load: {effects: use, storage: read}
  fir.store: {effects: use, storage: [stored, write]}
  fir.copy: {effects: use, storage: [source, write]}
  fir.declare hlfir.declare: {role: pure, storage: [name, none]}
  ? fir.convert fir.embox fir.rebox fir.emboxchar fir.box_addr fir.array_coor fir.coordinate_of
    hlfir.designate
  : {role: pure, storage: [view, none]}

  # Flang's recipes for intrinsic types only allocate, copy and free.
  acc.private acc.firstprivate: {role: pure, storage: [view, none], storage-needs: "!fir."}
  ? omp.parallel omp.wsloop omp.simd omp.task acc.loop acc.parallel acc.serial acc.kernels
  : {role: private, storage-needs: "!fir."}

  fir.zero_bits fir.absent: {role: pure, result-is: "null"}
  ? fir.shape fir.shape_shift fir.shift fir.slice fir.box_dims fir.box_elesize fir.address_of
    fir.dummy_scope fir.undefined fir.unboxchar fir.no_reassoc hlfir.no_reassoc fir.is_present
  : pure

# Where a call takes a descriptor for an error message, it may write that too.
functions:
  ? _FortranAAssign _FortranAAssignTemporary _FortranAAssignExplicitLengthCharacter _FortranATrim
    _FortranAAllocatableSetBounds _FortranAPointerSetBounds
  : {storage: [deep-write, none]}
  _FortranAAllocatableAllocate _FortranAAllocatableAllocateSource _FortranAPointerAllocateSource:
    {storage: [deep-write, none, none, write, none]}
  _FortranAPointerAllocate _FortranAPointerDeallocate _FortranAAllocatableDeallocate:
    {storage: [deep-write, none, write, none]}
  _FortranADestroy _FortranAInitialize: {storage: [write, none]}

version: 2
name: llvm
format: llvm
summary: LLVM's instructions and intrinsics, and the C and C++ allocators

stack:
  leaf-operations: [fence atomicrmw cmpxchg va_arg resume]
  leaf-functions:
    - malloc calloc realloc aligned_alloc posix_memalign free abort __assert_fail __errno_location
    - reallocarray strdup strndup
    - memchr memcmp bcmp memcpy memmove memset strlen strnlen strcmp strncmp strcpy strncpy strcat
    - strchr strrchr strstr strtol strtod atoi rand printf snprintf sprintf puts putchar
    - sqrt sqrtf cbrt cbrtf hypot hypotf pow powf exp expf exp2 exp2f expm1 expm1f log logf log2
    - log2f log10 log10f log1p log1pf fmod fmodf sin sinf cos cosf tan tanf sinh sinhf cosh coshf
    - tanh tanhf asin asinf acos acosf atan atanf atan2 atan2f asinh asinhf acosh acoshf atanh
    - atanhf erf erff erfc erfcf lgamma lgammaf tgamma tgammaf ldexp ldexpf frexp frexpf nextafter
    - nextafterf tn_region_*
    - _FortranAioBegin* _FortranAioEndIoStatement _FortranAioOutputReal* _FortranAioOutputInteger*
    - _FortranAioOutputAscii _FortranAioOutputLogical _FortranAioOutputComplex*
    - _FortranAStopStatement* _FortranAReportFatalUserError
    - _ZSt20__throw_length_errorPKc _ZSt17__throw_bad_allocv _ZSt28__throw_bad_array_new_lengthv
    - _ZSt19__throw_logic_errorPKc _ZSt20__throw_out_of_rangePKc _ZSt24__throw_out_of_range_fmtPKcz
    - _ZSt25__throw_bad_function_callv _ZSt9terminatev _ZSt11_Hash_bytesPKvmm
    - _ZSt18_Rb_tree_* _ZSt28_Rb_tree_* _ZSt29_Rb_tree_* _ZNSt8__detail15_List_node_base*
    - _ZNKSt8__detail20_Prime_rehash_policy*
    - __cxa_allocate_exception __cxa_free_exception __cxa_throw __cxa_rethrow __cxa_begin_catch
    - __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort
  byte-functions:
    - memchr memrchr memcmp bcmp strlen strnlen strcmp strncmp strcasecmp strncasecmp strcpy stpcpy
    - strncpy strcat strncat strchr strrchr strstr strspn strcspn strpbrk atoi atol atof puts
    - fputs fgets fwrite fread _ZSt11_Hash_bytesPKvmm
    - _ZNSt13runtime_errorC1EPKc _ZNSt13runtime_errorC2EPKc _ZNSt11logic_errorC1EPKc
    - _ZNSt11logic_errorC2EPKc _ZNSt16invalid_argumentC1EPKc _ZNSt12out_of_rangeC1EPKc
  cursor-functions:
    - strtol strtoll strtoul strtoull strtod strtof strtold strtok_r
    - __isoc23_strtol __isoc23_strtoll __isoc23_strtoul __isoc23_strtoull
  sort-functions: [qsort]

operations:
  br: branch
  switch: branch
  ret: return
  unreachable: unreachable
  landingpad: {effects: []}
  select: {role: select, recompute: always, arithmetic: choose}

  alloca: {role: pure, allocates: stack}
  load: {effects: use, operands: borrow, storage: read}
  store: {effects: use, operands: [capture, borrow], storage: [stored, write]}
  getelementptr: {role: pure, operands: [borrow, ignore], storage: [view, none], recompute: always}
  bitcast: {role: pure, storage: view, recompute: always}
  addrspacecast: {role: pure, storage: view, recompute: always}
  icmp: {role: pure, operands: ignore, recompute: always, arithmetic: compare}
  freeze: {role: pure, arithmetic: resize} # Each copy may choose another value.
  insertvalue: pure
  insertelement: pure
  shufflevector: pure
  extractelement: pure
  extractvalue fneg: {role: pure, recompute: cheap}
  shl: {role: pure, recompute: always, arithmetic: shift-left}
  lshr ashr: {role: pure, recompute: always, arithmetic: shift-right}
  ? fcmp fadd fsub fmul fptrunc fpext fptoui fptosi uitofp sitofp
  : {role: pure, recompute: always}
  fdiv frem: {role: pure, recompute: always-costly}
  udiv sdiv: {role: pure, recompute: always-costly, arithmetic: divide}
  urem srem: {role: pure, recompute: always-costly, arithmetic: remainder}
  ptrtoint ptrtoaddr: {role: pure, recompute: always, arithmetic: to-number}
  inttoptr: {role: pure, recompute: always, arithmetic: to-pointer}
  trunc zext sext: {role: pure, recompute: always, arithmetic: resize}
  add: {role: pure, recompute: always, arithmetic: add}
  sub: {role: pure, recompute: always, arithmetic: subtract}
  mul: {role: pure, recompute: always, arithmetic: multiply}
  and: {role: pure, recompute: always, arithmetic: and}
  or: {role: pure, recompute: always, arithmetic: or}
  xor: {role: pure, recompute: always, arithmetic: xor}

functions:
  llvm.dbg.*: debug
  llvm.assume llvm.experimental.noalias.scope.decl:
    {effects: [], operands: ignore}
  llvm.lifetime.start.*: {effects: [], operands: ignore, storage: begin}
  llvm.lifetime.end.*: {effects: [], operands: ignore, storage: end}
  # The last argument says whether they are volatile.
  llvm.memcpy.p* llvm.memmove.p*:
    effects: use
    operands: borrow
    storage: [write, source, none]
    storage-if: {last-argument: "false"}
  llvm.memset.p*:
    {effects: use, operands: borrow, storage: [write, none],
     storage-if: {last-argument: "false"}}
  llvm.masked.gather.*: {effects: use, operands: borrow, storage: [touch, none]}
  llvm.masked.scatter.*: {effects: use, operands: [capture, borrow], storage: [none, touch, none]}
  ? llvm.smul.with.overflow.* llvm.umul.with.overflow.* llvm.sadd.with.overflow.*
    llvm.uadd.with.overflow.* llvm.ssub.with.overflow.* llvm.usub.with.overflow.*
  : pure
  llvm.eh.typeid.for*: pure
  ctermid: {effects: unknown} # It returns its argument, which LLVM marks as not captured.
  llvm.trap llvm.donothing: {effects: []}
  tn_area_* tn_region_*: {effects: use, operands: borrow}
  ? llvm.smax.* llvm.smin.* llvm.umax.* llvm.umin.*
  : {role: pure, recompute: cheap, arithmetic: choose}
  ? llvm.abs.* llvm.fabs.* llvm.copysign.*
    llvm.ctpop.* llvm.ctlz.* llvm.cttz.* llvm.bswap.* llvm.fshl.* llvm.fshr.*
  : {role: pure, recompute: cheap}
  llvm.sqrt.* llvm.floor.* llvm.ceil.* llvm.trunc.* llvm.fma.*: {role: pure, recompute: costly}
  llvm.fmuladd.*: pure # Two copies may round differently.

  llvm.invariant.start.* llvm.localescape llvm.gcroot llvm.stackprotector: {storage: pin}

  llvm.coro.begin llvm.coro.begin.custom.abi: frame-begin
  llvm.coro.free: frame-free
  llvm.coro.end llvm.coro.end.async: {role: frame-end, effects: unknown}
  llvm.coro.save: {role: save, effects: unknown}
  llvm.coro.suspend: {role: suspend, effects: unknown, dispatches: true}
  llvm.coro.suspend.retcon* llvm.coro.suspend.async*: {role: suspend, effects: unknown}
  llvm.coro.promise: {role: pure, recompute: always}
  llvm.coro.id* llvm.coro.subfn.addr llvm.coro.resume llvm.coro.destroy: {storage: pin}

  # What libstdc++ keeps out of its headers for `map`, `set`, `list` and the hash tables.
  ? _ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base _ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base
    _ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base _ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base
    _ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_
    _ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_
  : {uses-links: 32}
  ? _ZNSt8__detail15_List_node_base7_M_hookEPS0_ _ZNSt8__detail15_List_node_base9_M_unhookEv
    _ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_ _ZNSt8__detail15_List_node_base4swapERS0_S1_
    _ZNSt8__detail15_List_node_base10_M_reverseEv
  : {uses-links: 16}
  ? _ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm
    _ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm
  : {uses-numbers: 16}

  malloc:
    {effects: use, operands: ignore, allocates: heap, family: malloc,
     block: {size-operand: 0, align: 16, unwritten: undefined}}
  calloc:
    {effects: use, operands: ignore, allocates: heap, family: malloc,
     block: {count-operand: 0, size-operand: 1, align: 16, unwritten: zero}}
  realloc:
    {family: malloc, block: {old-operand: 0, size-operand: 1, align: 16, unwritten: undefined}}
  reallocarray:
    {family: malloc,
     block: {old-operand: 0, count-operand: 1, size-operand: 2, align: 16, unwritten: undefined}}
  strdup:
    {effects: use, operands: borrow, storage: touch, family: malloc,
     block: {text-operand: 0, align: 16}}
  strndup:
    {effects: use, operands: [borrow, ignore], storage: [touch, none], family: malloc,
     block: {text-operand: 0, size-operand: 1, align: 16}}
  aligned_alloc:
    {effects: use, operands: ignore, allocates: heap, family: malloc,
     block: {align-operand: 0, size-operand: 1, align: 16, unwritten: undefined}}
  posix_memalign: {family: malloc}
  free: {effects: [use, release], storage: free, family: malloc}
  _Znwm _Znam _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t:
    {allocates: heap, family: new, block: {size-operand: 0, align: 16, unwritten: undefined}}
  ? _ZnwmSt11align_val_t _ZnamSt11align_val_t _ZnwmSt11align_val_tRKSt9nothrow_t
    _ZnamSt11align_val_tRKSt9nothrow_t
  : {allocates: heap, family: new,
     block: {size-operand: 0, align: 16, align-operand: 1, unwritten: undefined}}
  ? _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t
    _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t _ZdlPvRKSt9nothrow_t _ZdaPvRKSt9nothrow_t
    _ZdlPvSt11align_val_tRKSt9nothrow_t _ZdaPvSt11align_val_tRKSt9nothrow_t
  : {storage: [free, none], family: new}

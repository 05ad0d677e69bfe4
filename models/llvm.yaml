version: 2
name: llvm
format: llvm
summary: LLVM's instructions and intrinsics, and the C and C++ allocators

operations:
  br: branch
  switch: branch
  ret: return
  unreachable: unreachable
  landingpad: {effects: []}
  select: {role: select, recompute: always}

  alloca: {role: pure, allocates: stack}
  load: {effects: use, operands: borrow, storage: read}
  store: {effects: use, operands: [capture, borrow], storage: [stored, write]}
  getelementptr: {role: pure, operands: [borrow, ignore], storage: [view, none], recompute: always}
  bitcast: {role: pure, storage: view, recompute: always}
  addrspacecast: {role: pure, storage: view, recompute: always}
  icmp: {role: pure, operands: ignore, recompute: always}
  freeze: pure # Each copy may choose another value.
  insertvalue: pure
  insertelement: pure
  shufflevector: pure
  extractelement: pure
  extractvalue fneg: {role: pure, recompute: cheap}
  ? fcmp add sub mul shl lshr ashr and or xor fadd fsub fmul trunc zext sext
    fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr
  : {role: pure, recompute: always}
  udiv sdiv urem srem fdiv frem: {role: pure, recompute: always-costly}

functions:
  llvm.dbg.*: debug
  llvm.assume llvm.experimental.noalias.scope.decl: {effects: [], operands: ignore}
  llvm.lifetime.start.*: {effects: [], operands: ignore, storage: begin}
  llvm.lifetime.end.*: {effects: [], operands: ignore, storage: end}
  # The last argument says whether they are volatile.
  llvm.memcpy.p* llvm.memmove.p*:
    effects: use
    operands: borrow
    storage: [write, source, none]
    storage-if: {last-argument: "false"}
  llvm.memset.p*:
    {effects: use, operands: borrow, storage: [write, none], storage-if: {last-argument: "false"}}
  llvm.trap: {effects: []}
  ? llvm.smax.* llvm.smin.* llvm.umax.* llvm.umin.* llvm.abs.* llvm.fabs.* llvm.copysign.*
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

  malloc calloc: {effects: use, operands: ignore, allocates: heap}
  free: {effects: [use, release], storage: free}
  _Znwm _Znam _ZnwmSt11align_val_t _ZnamSt11align_val_t: {allocates: heap}
  ? _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t
    _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t
  : {storage: [free, none]}

version: 2
name: sil
format: sil
summary: Swift's SIL, once ownership has been lowered

counting:
  references: stay-with-names
  finalizers: observable
  exceptions: none

# The reader adds what depends on types: call conventions, and which field is the only counted one.
operations:
  strong_retain retain_value: retain
  strong_release release_value: release
  builtin.unsafeGuaranteed: promise
  builtin.unsafeGuaranteedEnd: promise-end

  apply try_apply begin_apply: call
  partial_apply: {effects: use, operands: consume, result-owns: 1}
  br cond_br switch_enum checked_cast_br: branch
  return throw throw_addr unwind: return
  unreachable: unreachable
  debug_value debug_value_addr: debug

  ? upcast unchecked_ref_cast init_existential_ref open_existential_ref ref_to_bridge_object
    bridge_object_to_ref convert_function unchecked_enum_data end_init_let_ref
  : identity
  mark_dependence: {effects: use, operands: [ignore, borrow], result-aliases: operand}
  struct tuple enum: pure
  struct_extract tuple_extract: {role: pure, operands: ignore, result-aliases: part}
  ref_element_addr project_box: {role: pure, operands: borrow, result-aliases: part}
  struct_element_addr tuple_element_addr: {role: pure, result-aliases: part, storage: view}
  index_addr: {role: pure, result-aliases: part}
  ref_tail_addr: {effects: use, operands: borrow, result-aliases: part}
  ? integer_literal float_literal string_literal metatype function_ref global_addr
    index_raw_pointer address_to_pointer pointer_to_address unchecked_addr_cast
    unchecked_trivial_bit_cast thin_to_thick_function value_to_bridge_object ref_to_raw_pointer
    raw_pointer_to_ref ref_to_unmanaged unmanaged_to_ref witness_method init_existential_metatype
  : pure
  ? builtin.and_* builtin.or_* builtin.xor_* builtin.add_* builtin.sub_* builtin.mul_* builtin.shl_*
    builtin.lshr_* builtin.ashr_* builtin.sdiv_* builtin.udiv_* builtin.srem_* builtin.urem_*
    builtin.fadd_* builtin.fsub_* builtin.fmul_* builtin.fdiv_* builtin.fneg_* builtin.cmp_*
    builtin.fcmp_* builtin.sadd_with_* builtin.ssub_with_* builtin.smul_with_* builtin.uadd_with_*
    builtin.usub_with_* builtin.umul_with_* builtin.s_to_* builtin.u_to_* builtin.trunc*
    builtin.sext* builtin.zext* builtin.sitofp_* builtin.fptosi_* builtin.ptrtoint_*
    builtin.int_expect_* builtin.assumeNonNegative_* builtin.sizeof builtin.strideof
    builtin.inttoptr_* builtin.stringObjectOr_* builtin.int_ctlz_* builtin.int_cttz_*
    builtin.int_ctpop_* builtin.int_bswap_* builtin.int_sqrt_* builtin.int_fabs_*
    builtin.int_floor_* builtin.int_ceil_* builtin.int_round_* builtin.int_trunc_*
  : {role: pure, operands: ignore}

  alloc_ref alloc_box: {effects: use, result-owns: 1, result-aliases: nothing}
  alloc_stack: {role: pure, allocates: stack}
  dealloc_stack: {effects: [], storage: free}
  load: {effects: use, operands: borrow, storage: read}
  store: {effects: use, operands: [capture, borrow], storage: [stored, write]}
  begin_access: {effects: use, result-aliases: part, storage: view}
  end_access: {effects: use, storage: end}
  ? copy_addr cond_fail builtin.int_trap builtin.onFastPath end_cow_mutation bind_memory
    inject_enum_addr init_enum_data_addr init_existential_addr
  : {effects: use}
  ? fix_lifetime class_method super_method value_metatype existential_metatype
    open_existential_addr
  : {effects: use, operands: borrow}
  strong_copy_unowned_value strong_copy_unmanaged_value: {effects: use, result-owns: 1}
  load_weak: {result-owns: 1}

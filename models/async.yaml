version: 2
name: async
format: mlir
summary: MLIR's async runtime

counting:
  arguments: owned
  transfers: known
  finalizers: hidden

# What a call does with an operand. Policy-based counting lends a group; the other kind gives it.
types:
  "!async.token": consume
  "!async.value<*": consume
  "!async.value<!*": capture # May hold a token, without a reference to it.
  "!async.group": may-consume

operations:
  async.runtime.add_ref: {role: retain, amount: count}
  async.runtime.drop_ref: {role: release, amount: count}

  # It starts at two. One is the holder's; the other goes when any function sets the result.
  async.runtime.create: {effects: [], result-owns: 1, result-reserves: true}
  async.runtime.create_group: {effects: [], operands: ignore, result-owns: 1}

  # These wait for other threads or run waiting coroutines, which may release anything.
  async.runtime.set_available: {effects: [release], operands: redeem}
  async.runtime.set_error: {effects: [release], operands: redeem, fails: true}
  async.runtime.await: {effects: [release], operands: borrow}
  async.runtime.await_and_resume: {effects: [release], operands: [borrow, ignore]}
  async.runtime.resume: {effects: [release], operands: ignore}
  async.runtime.add_to_group: {effects: [release], operands: borrow}

  async.runtime.is_error: {effects: [], operands: borrow}
  async.runtime.load: {effects: [], operands: borrow}
  # A stored token takes no reference with it, so whoever loads it relies on ours.
  async.runtime.store: {effects: [], operands: [capture, borrow]}
  async.runtime.num_worker_threads: pure

  async.coro.id: {effects: []}
  async.coro.begin: {role: frame-begin, effects: []}
  async.coro.free: {role: frame-free, effects: []}
  async.coro.end: {role: frame-end, effects: []}
  async.coro.save: save
  async.coro.suspend: {role: suspend, resume: 1}

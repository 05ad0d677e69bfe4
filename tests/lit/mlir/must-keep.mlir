// RUN: %unchanged

func.func private @take(!async.token)
func.func private @take_or_borrow(!async.group)

func.func @used_after_a_call(%t: !async.token) {
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  func.call @take(%t) : (!async.token) -> ()
  async.runtime.await %t : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

func.func @taken_in_a_loop(%t: !async.token, %n: index) {
  scf.for %i = %n to %n step %n {
    async.runtime.add_ref %t {count = 1 : i64} : !async.token
    func.call @take(%t) : (!async.token) -> ()
  }
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

func.func @an_unknown_region_may_run_later(%t: !async.token) {
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  "other.later"() ({
    async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  }) : () -> ()
  async.runtime.await %t : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

func.func @an_unknown_attribute(%t: !async.token) {
  async.runtime.add_ref %t {count = 1 : i64, other} : !async.token
  async.runtime.drop_ref %t {count = 1 : i64, other} : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

// This starts like the counts above, but goes on.
func.func @almost_a_twin(%t: !async.token) {
  async.runtime.add_ref %t {count = 1 : i64} : !async.token, %t
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

// The token in a value has no reference of its own.
func.func @stored(%v: !async.value<!async.token>) {
  %t = async.runtime.create : !async.token
  async.runtime.store %t, %v : !async.value<!async.token>
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  func.call @take(%t) : (!async.token) -> ()
  %u = async.runtime.load %v : !async.value<!async.token>
  async.runtime.await %u : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  async.runtime.drop_ref %v {count = 1 : i64} : !async.value<!async.token>
  return
}

version: 2
name: swift-runtime
format: llvm
summary: Swift's runtime calls

counting:
  references: stay-with-names
  finalizers: observable
  exceptions: none

functions:
  swift_retain swift_bridgeObjectRetain: retain
  swift_release swift_bridgeObjectRelease: release
  swift_retain_n swift_bridgeObjectRetain_n: {role: retain, amount: 1}
  swift_release_n swift_bridgeObjectRelease_n: {role: release, amount: 1}

  # These may give up a reference that `swift_retain` took.
  ? swift_unknownObjectRelease swift_errorRelease swift_releaseDirect
    swift_releaseBox swift_nonatomic_release swift_nonatomic_unknownObjectRelease
    swift_nonatomic_bridgeObjectRelease
  : {operands: consume}
  ? swift_unknownObjectRelease_n swift_nonatomic_release_n
    swift_nonatomic_unknownObjectRelease_n swift_nonatomic_bridgeObjectRelease_n
  : {effects: [unknown, observe]}

  swift_allocObject: {effects: use, result-owns: 1, result-aliases: nothing}
  swift_weakLoadStrong: {operands: borrow, result-owns: 1}
  swift_beginAccess swift_endAccess: {effects: use, operands: borrow}

  ? swift_isUniquelyReferenced* swift_isEscapingClosureAtFileLocation swift_retainCount
    swift_setDeallocating swift_deallocClassInstance swift_deallocPartialClassInstance
    swift_deallocObject swift_deallocUninitializedObject swift_verifyEndOfLifetime
  : {effects: [unknown, observe]}

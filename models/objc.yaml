version: 2
name: objc
format: llvm
summary: Objective-C's automatic reference counting

# A release that is marked imprecise allows the object to die early, whatever then notices.
counting:
  references: stay-with-names
  finalizers: hidden

functions:
  llvm.objc.retain: retain
  llvm.objc.release: {role: release, imprecise: clang.imprecise_release}
  llvm.objc.retainAutoreleasedReturnValue: acquire

  llvm.objc.autorelease llvm.objc.autoreleaseReturnValue:
    {effects: use, operands: consume, result-aliases: operand}
  llvm.objc.retainAutorelease llvm.objc.retainAutoreleaseReturnValue:
    {effects: use, operands: borrow, result-aliases: operand}
  llvm.objc.autoreleasePoolPush: {effects: use}

  # Copying a block runs its helper, and gives another object.
  llvm.objc.retainBlock: {operands: borrow, result-owns: 1}
  llvm.objc.storeStrong: {effects: [use, release], operands: borrow}
  llvm.objc.loadWeakRetained: {operands: borrow, result-owns: 1}

  llvm.objc.clang.arc.use: {effects: use, operands: borrow}
  llvm.objc.clang.arc.noop.use: {effects: [], operands: ignore}

version: 1
name: hlfir-assign
format: mlir
summary: HLFIR's assignment

# As for FIR. And given the address of a descriptor, it writes or reallocates what that points to.
keep-mentions: ["!fir.type<", "!fir.class<", volatile, asynchronous, "!fir.ref<!fir.box<", realloc]

operations:
  hlfir.assign: {effects: use, storage: [stored, write]}

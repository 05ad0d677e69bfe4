version: 2
name: arrays
format: mlir
summary: Operations on whole arrays, as which Numba's typed IR is printed

operations:
  array.map: {array: map, amount: work}
  array.checked_map: {array: checked-map}
  array.zeros: {array: zeros}
  array.gather: {array: gather, amount: work}
  array.filter: {array: filter}
  array.reduce: {array: reduce}
  array.slice: {array: slice}
  array.store: {array: store}
  array.update: {array: update}
  array.masked_store: {array: masked-store}
  array.alias: {array: alias}
  array.read: {array: read}
  array.write: {array: write}
  array.given: {array: given}
  array.fetch: {array: fetch}
  array.measure: {array: measure}
  array.release: {array: release}
  tenure.deferred tenure.costly tenure.apart tenure.same tenure.clears tenure.overwrites:
    {array: mark}

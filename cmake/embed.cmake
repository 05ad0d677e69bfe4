# Writes each of MODELS to OUTPUT as a C string followed by a comma.
set(strings "")
foreach(model IN LISTS MODELS)
  file(READ "${model}" text)
  # Comments and blank lines would only slow down each start.
  string(REGEX REPLACE "\n *#[^\n]*" "" text "${text}")
  string(REGEX REPLACE "\n\n+" "\n" text "${text}")
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  string(APPEND strings "(\"${text}\"),\n")
endforeach()
file(WRITE "${OUTPUT}" "${strings}")

// `tenure cc`: runs a compiler with tenure inside it, or between its steps.
//
// Each kind of compiler has a file of its own. Whatever that declines goes to the compiler as it
// was given.
#include "launcher/launcher.h"
#include "tool/workspace.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int launch_compiler(int count, char **words) {
    if (count == 0)
        return !complain("cc needs a compiler and its arguments");
    if (strstr(basename(words[0]), "swiftc"))
        launch_swift(count, words);
    else
        launch_llvm(words);
    execvp(words[0], words);
    complain("cannot run '%s': %s", words[0], strerror(errno));
    return 127;
}

// `tenure cc`: runs a compiler with tenure inside it, or between its steps.
//
// Each compiler has a file of its own. Whatever that declines goes to the compiler as it was given.
#include "launcher/launcher.h"
#include "launcher/plugin.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int launch_compiler(int count, char **words) {
    if (count == 0)
        return !complain("cc needs a compiler and its arguments");
    char **compiler = words + find_compiler((const char *const *)words);
    if (strstr(basename(words[0]), "swiftc"))
        launch_swift(count, words);
    else if (strstr(basename(*compiler), "flang"))
        launch_flang(words);
    else
        launch_clang(words);
    execvp(words[0], words);
    complain("cannot run '%s': %s", words[0], strerror(errno));
    return 127;
}

// `tenure cc flang`: becomes the command, with the plugin that fits the compiler and its linker.
#include "launcher/launcher.h"
#include "launcher/plugin.h"

#include <unistd.h>

static void add_plugin_and_run(workspace *work, const char *const *command) {
    for (const char *const *word = command; *word; word++)
        if (adds_plugin(*word))
            return;
    const char *reason, *plugin = find_plugin(work, command, "flang", &reason);
    if (!plugin) {
        explain_plain_result("everything", reason);
        return;
    }
    strings flags = {0};
    APPEND(work, &flags, print(work, "-fpass-plugin=%s", plugin));
    strings words = with_flags(work, with_linker_plugin(work, command).items, flags.items);
    execvp(words.items[0], (char **)words.items);
}

void launch_flang(char **words) {
    workspace work = {0};
    sigprocmask(SIG_BLOCK, NULL, &work.signals);
    add_plugin_and_run(&work, (const char *const *)words);
    close_workspace(&work);
}

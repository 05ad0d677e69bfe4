// `tenure cc` before clang or Flang: becomes the command, with the plugin that fits the compiler
// and its linker.
#include "launcher/launcher.h"
#include "launcher/plugin.h"

#include <string.h>
#include <unistd.h>

// These name a driver that spells its flags in another way.
static const char *const other_drivers[] = {"*clang-cl", "*clang-cl-*", "--driver-mode=cl", "-cc1*",
                                            NULL};

static strings flags_for_clang(workspace *work, const char *const *command, const char *plugin) {
    // -fplugin loads it in time for its options to be read, and makes ccache hash it.
    strings flags = {0};
    APPEND(work, &flags, "--start-no-unused-arguments", print(work, "-fplugin=%s", plugin),
           print(work, "-fpass-plugin=%s", plugin));
    // The leak sanitizer leaves no mark in the IR, and the realtime one marks only some functions.
    // -mllvm alone would also reach the assembler, which does not load the plugin.
    if (watches_storage(work, command))
        APPEND(work, &flags, "-Xclang", "-mllvm", "-Xclang", "-tenure-keep-storage");
    append(work, &flags, "--end-no-unused-arguments");
    return flags;
}

// Flang has no sanitizers.
static strings flags_for_flang(workspace *work, const char *plugin) {
    strings flags = {0};
    APPEND(work, &flags, print(work, "-fpass-plugin=%s", plugin));
    return flags;
}

static void add_plugin_and_run(workspace *work, const char *const *command) {
    // The launcher may stand both before ccache and behind it.
    for (const char *const *word = command; *word; word++)
        if (adds_plugin(*word))
            return;
    const char *const *compiler = command + find_compiler(command);
    bool is_flang = strstr(basename(*compiler), "flang");
    const char *reason = "only clang's usual driver takes the plugin", *plugin = NULL;
    if (!matches(compiler[0], other_drivers) &&
        !(compiler[1] && matches(compiler[1], other_drivers)))
        plugin = find_plugin(work, command, is_flang ? "flang" : "clang", &reason);
    if (!plugin) {
        explain_plain_result("everything", reason);
        return;
    }
    strings flags =
        is_flang ? flags_for_flang(work, plugin) : flags_for_clang(work, command, plugin);
    strings words = with_flags(work, with_linker_plugin(work, command).items, flags.items);
    execvp(words.items[0], (char **)words.items);
}

void launch_llvm(char **words) {
    workspace work = {0};
    sigprocmask(SIG_BLOCK, NULL, &work.signals);
    add_plugin_and_run(&work, (const char *const *)words);
    close_workspace(&work);
}

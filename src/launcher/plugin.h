// Finds the plugin that fits a compiler or a linker, and adds it to a command.
//
// A command is a compiler and its arguments, perhaps after a cache such as ccache, and ends with
// NULL. The workspace only serves for memory here, so it need not be open.
#ifndef TN_LAUNCHER_PLUGIN_H
#define TN_LAUNCHER_PLUGIN_H

#include "tool/workspace.h"

// Whether `word` is a flag that loads tenure's plugin.
bool adds_plugin(const char *word);
// Whether the command, or a file of flags that it names, asks for a tool that watches storage.
bool watches_storage(workspace *work, const char *const *command);
// The place of the compiler among the words.
size_t find_compiler(const char *const *command);
// `command` with `flags`, which end with NULL, just after the compiler.
strings with_flags(workspace *work, const char *const *command, const char *const *flags);

// The plugin's path, or else NULL and `*reason`. The compiler must be `driver`, under any name.
const char *find_plugin(workspace *work, const char *const *command, const char *driver,
                        const char **reason);
// `command`, with the plugin for its linker if it links and that is lld. Says so if ThinLTO needs
// one that cannot be had.
strings with_linker_plugin(workspace *work, const char *const *command);

#endif

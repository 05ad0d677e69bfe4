// A small reference-counted runtime.
#ifndef RUNTIME_H
#define RUNTIME_H

typedef struct box box;

box *box_new(long value); // With one reference, which is the caller's.
void box_retain(box *object);
void box_release(box *object);
long box_get(box *object);
void box_print(box *object);

#endif

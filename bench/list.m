// Ordinary Objective-C under ARC, for clang to emit retains and releases from.
__attribute__((objc_root_class))
@interface Node
+ (instancetype)new;
@property(strong) Node *next;
@property(strong) id item;
- (int)compare:(id)other;
@end

Node *reversed(Node *list) {
    Node *done = 0;
    for (Node *rest; list; list = rest) {
        rest = list.next;
        list.next = done;
        done = list;
    }
    return done;
}

Node *merged(Node *left, Node *right) {
    Node *head = [Node new], *tail = head;
    while (left && right) {
        Node *first = [left compare:right.item] < 0 ? left : right;
        if (first == left)
            left = left.next;
        else
            right = right.next;
        tail = tail.next = first;
    }
    tail.next = left ? left : right;
    return head.next;
}

id largest(Node *list) {
    id best = list.item;
    for (Node *node = list; node; node = node.next)
        if ([node compare:best] > 0)
            best = node.item;
    return best;
}

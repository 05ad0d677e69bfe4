// A region has up to 62 grains of 32 bytes, after a header. Two of its words have a bit for each:
//
//     free   1111 1000 0001     which no object has
//     more   0000 0011 0010     after which an object goes on, since `free` is not told a size
//
// A new object takes the lowest run of free grains that is long enough. Each free has a barrier, so
// LLVM moves no access of an old object past one of a new object, whatever their types say.
#include "region_heap.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace tenure {
namespace {

constexpr uint64_t grain_bytes = 32, grain_bits = 5, max_grains = 62, base_align = 16;
constexpr uint8_t poison_byte = 0xa5;

enum Word : uint64_t { free_word, more_word, capacity_word, owners_word, word_count };
constexpr uint64_t header_bytes = 8 * word_count;

Value *place_of(IRBuilder<> &builder, Value *region, Word word) {
    return builder.CreateConstInBoundsGEP1_64(builder.getInt64Ty(), region, word);
}

SmallVector<Type *> types_of(ArrayRef<Value *> values) {
    return to_vector(map_range(values, std::mem_fn(&Value::getType)));
}

// Builds one routine.
struct Writer : IRBuilder<> {
    Function &self, &original;
    const tn_planned_use &use;
    bool poisons;
    Value *region;

    Writer(Function &routine, Function &allocator, const tn_planned_use &planned,
           bool poisons_freed)
        : IRBuilder<>(BasicBlock::Create(routine.getContext(), "", &routine)), self(routine),
          original(allocator), use(planned), poisons(poisons_freed),
          region(std::prev(routine.arg_end())) {}

    BasicBlock *new_block() { return BasicBlock::Create(getContext(), "", &self); }

    // Goes on in a new block if `condition` holds, which is `odds` times as likely as not.
    void require(Value *condition, BasicBlock *otherwise, uint32_t odds = 16) {
        BasicBlock *next = new_block();
        CreateCondBr(condition, next, otherwise,
                     MDBuilder(getContext()).createBranchWeights(odds, 1));
        SetInsertPoint(next);
    }

    Value *read(Word word) { return CreateLoad(getInt64Ty(), place_of(*this, region, word)); }
    void write(Word word, Value *bits) { CreateStore(bits, place_of(*this, region, word)); }

    Value *trailing_zeros(Value *bits) {
        return CreateBinaryIntrinsic(Intrinsic::cttz, bits, getTrue());
    }

    Value *address_of_grains() {
        return CreateAdd(CreatePtrToInt(region, getInt64Ty()), getInt64(header_bytes));
    }

    // Those at which an object with the use's alignment can start, after its padding.
    Value *aligned_grains(Value *padding) {
        uint64_t step = use.align / grain_bytes;
        Value *start = CreateAdd(address_of_grains(), padding);
        return CreateShl(getInt64(UINT64_MAX / ((uint64_t{1} << step) - 1)),
                         CreateAnd(CreateLShr(CreateNeg(start), grain_bits), step - 1));
    }

    // The bits of `free` after which `span` more are set. Each round doubles what it has tested.
    Value *starts_of_runs(Value *free, Value *span) {
        BasicBlock *before = GetInsertBlock(), *test = new_block(), *round = new_block();
        BasicBlock *after = new_block();
        CreateBr(test);
        SetInsertPoint(test);
        PHINode *starts = CreatePHI(getInt64Ty(), 2), *tested = CreatePHI(getInt64Ty(), 2);
        CreateCondBr(CreateICmpULT(tested, span), round, after);
        SetInsertPoint(round);
        Value *step = CreateBinaryIntrinsic(Intrinsic::umin, CreateAdd(tested, getInt64(1)),
                                            CreateSub(span, tested));
        starts->addIncoming(free, before);
        starts->addIncoming(CreateAnd(starts, CreateLShr(starts, step)), round);
        tested->addIncoming(getInt64(0), before);
        tested->addIncoming(CreateAdd(tested, step), round);
        CreateBr(test);
        SetInsertPoint(after);
        return starts;
    }

    // Gives an object of `bytes`, or branches to `if_full`.
    Value *take(Value *bytes, BasicBlock *if_full) {
        bool is_aligned = use.align > base_align;
        Value *padding = is_aligned ? CreateAnd(address_of_grains(), base_align) : getInt64(0);
        Value *last_byte = CreateSub(bytes, getInt64(1)), *free = read(free_word);
        BasicBlock *several = new_block(), *search = new_block(), *found = new_block();
        BasicBlock *taken = new_block();
        PHINode *start = PHINode::Create(getInt64Ty(), 2, "", found);
        PHINode *place = PHINode::Create(getInt64Ty(), 2, "", taken);
        require(CreateIsNotNull(free), if_full);
        Value *lowest = trailing_zeros(free);
        if (!is_aligned) {
            require(CreateICmpULT(last_byte, getInt64(grain_bytes)), several, 1);
            write(free_word, CreateAnd(free, CreateSub(free, getInt64(1))));
            place->addIncoming(lowest, GetInsertBlock());
        }
        CreateBr(is_aligned ? several : taken);

        SetInsertPoint(several);
        require(CreateICmpULT(last_byte, getInt64(max_grains * grain_bytes)), if_full);
        Value *span = CreateLShr(CreateAdd(last_byte, padding), grain_bits);
        Value *run = CreateSub(CreateShl(getInt64(2), span), getInt64(1));
        if (!is_aligned) { // The lowest run is mostly long enough.
            require(CreateIsNull(CreateAnd(CreateShl(run, lowest), CreateNot(free))), search, 2);
            start->addIncoming(lowest, GetInsertBlock());
        }
        CreateBr(is_aligned ? search : found);

        SetInsertPoint(search);
        Value *starts = starts_of_runs(free, span);
        starts = is_aligned ? CreateAnd(starts, aligned_grains(padding)) : starts;
        require(CreateIsNotNull(starts), if_full);
        start->addIncoming(trailing_zeros(starts), GetInsertBlock());
        CreateBr(found);

        SetInsertPoint(found);
        Value *grains = CreateShl(run, start);
        write(free_word, CreateXor(free, grains));
        write(more_word, CreateOr(read(more_word), CreateAnd(grains, CreateLShr(grains, 1))));
        place->addIncoming(start, found);
        CreateBr(taken);

        SetInsertPoint(taken);
        return CreateInBoundsGEP(
            getInt8Ty(), region,
            CreateAdd(CreateShl(place, grain_bits), CreateAdd(padding, getInt64(header_bytes))));
    }

    struct Found {
        Value *offset, *grains; // The second has a bit for each.
    };

    // Finds `object` in the region, or branches to `if_elsewhere`.
    Found find(Value *object, BasicBlock *if_elsewhere) {
        Value *offset = CreateSub(CreatePtrToInt(object, getInt64Ty()), address_of_grains());
        require(CreateICmpULT(offset, read(capacity_word)), if_elsewhere);
        Value *first = CreateShl(getInt64(1), CreateLShr(offset, grain_bits));
        Value *more = read(more_word);
        return {offset, CreateXor(CreateAdd(more, first), more)}; // The carry ends at its last.
    }

    Value *bytes_of(Found found) {
        Value *unused = CreateBinaryIntrinsic(Intrinsic::ctlz, found.grains, getTrue());
        return CreateSub(CreateShl(CreateSub(getInt64(64), unused), grain_bits), found.offset);
    }

    void give(Value *object, Found found) {
        if (poisons)
            CreateMemSet(object, getInt8(poison_byte), bytes_of(found), Align(base_align));
        CreateCall(InlineAsm::get(FunctionType::get(getVoidTy(), {object->getType()}, false), "",
                                  "X,~{memory}", true),
                   {object});
        write(more_word, CreateAnd(read(more_word), CreateNot(found.grains)));
        write(free_word, CreateOr(read(free_word), found.grains));
    }

    // With these in the place of the old object and of the size, unless they are null.
    CallInst *call_original(Value *old = nullptr, Value *bytes = nullptr) {
        SmallVector<Value *> arguments(make_pointer_range(drop_end(self.args())));
        if (old)
            arguments[use.freed_operand] = old;
        if (bytes)
            arguments[use.size_operand] = bytes;
        if (bytes && use.count_operand >= 0)
            arguments[use.count_operand] = getInt64(1);
        CallInst *call = CreateCall(
            FunctionType::get(self.getReturnType(), types_of(arguments), original.isVarArg()),
            &original, arguments);
        call->setCallingConv(original.getCallingConv());
        call->setTailCall();
        return call;
    }

    void leave_to_original(BasicBlock *block) {
        SetInsertPoint(block);
        CallInst *call = call_original();
        call->getType()->isVoidTy() ? CreateRetVoid() : CreateRet(call);
    }

    void write_free() {
        BasicBlock *heap = new_block();
        Value *object = self.getArg(use.freed_operand);
        give(object, find(object, heap));
        CreateRetVoid();
        leave_to_original(heap);
    }

    Value *number_at(int operand) { return CreateZExtOrTrunc(self.getArg(operand), getInt64Ty()); }

    // A product that overflows gives a size which no allocator can serve.
    Value *requested_bytes() {
        Value *size = number_at(use.size_operand);
        if (use.count_operand < 0)
            return size;
        Value *product = CreateBinaryIntrinsic(Intrinsic::umul_with_overflow,
                                               number_at(use.count_operand), size);
        return CreateSelect(CreateExtractValue(product, 1), getInt64(UINT64_MAX),
                            CreateExtractValue(product, 0));
    }

    // A text that is cut short at the region's capacity leaves no room for its terminator.
    void write_text() {
        GlobalValue *namesake = self.getParent()->getNamedValue("strnlen");
        if (namesake && !namesake->isDeclaration()) // LLVM may have fitted it to its own callers.
            return leave_to_original(GetInsertBlock());
        BasicBlock *heap = new_block();
        Value *text = self.getArg(use.text_operand), *limit = read(capacity_word);
        if (use.size_operand >= 0)
            limit = CreateBinaryIntrinsic(Intrinsic::umin, limit, requested_bytes());
        Value *length = CreateCall(self.getParent()->getOrInsertFunction(
                                       "strnlen", getInt64Ty(), text->getType(), getInt64Ty()),
                                   {text, limit});
        Value *object = take(CreateAdd(length, getInt64(1)), heap);
        CreateMemCpy(object, Align(base_align), text, Align(1), length);
        CreateStore(getInt8(0), CreateInBoundsGEP(getInt8Ty(), object, length));
        CreateRet(object);
        leave_to_original(heap);
    }

    void write_allocation() {
        BasicBlock *heap = new_block();
        Value *bytes = requested_bytes(), *object = take(bytes, heap);
        if (use.is_zeroed)
            zero(object, bytes);
        CreateRet(object);
        leave_to_original(heap);
    }

    // Most objects are so small that a call of `memset` would take longer.
    void zero(Value *object, Value *bytes) {
        BasicBlock *large = new_block();
        uint64_t most = use.align > base_align ? base_align : grain_bytes;
        require(CreateICmpULE(bytes, getInt64(most)), large);
        CreateMemSet(object, getInt8(0), most, Align(base_align));
        CreateRet(object);
        SetInsertPoint(large);
        CreateMemSet(object, getInt8(0), bytes, Align(base_align));
    }

    // What a size of 0 means is left to the original, with an object that is really on the heap.
    void write_resize() {
        BasicBlock *heap = new_block(), *elsewhere = use.makes ? new_block() : heap;
        BasicBlock *to_heap = new_block(), *move = new_block(), *failed = new_block();
        Value *old = self.getArg(use.freed_operand), *bytes = requested_bytes();
        Value *null = Constant::getNullValue(old->getType());
        Found found = find(old, elsewhere);
        PHINode *made = PHINode::Create(old->getType(), 2, "", move);
        if (use.makes) {
            BasicBlock *grow = new_block();
            require(CreateICmpULT(CreateSub(bytes, getInt64(1)), bytes_of(found)), grow);
            CreateRet(old);
            SetInsertPoint(grow);
            Value *taken = take(bytes, to_heap);
            made->addIncoming(taken, GetInsertBlock());
        }
        CreateBr(use.makes ? move : to_heap);
        SetInsertPoint(to_heap);
        made->addIncoming(
            call_original(null, CreateBinaryIntrinsic(Intrinsic::umax, bytes, getInt64(1))),
            to_heap);
        CreateCondBr(CreateIsNull(made->getIncomingValueForBlock(to_heap)), failed, move);
        SetInsertPoint(failed);
        CreateRet(null);
        SetInsertPoint(move);
        CreateMemCpy(made, Align(1), old, Align(base_align),
                     CreateBinaryIntrinsic(Intrinsic::umin, bytes, bytes_of(found)));
        give(old, found);
        BasicBlock *empty = new_block();
        require(CreateIsNotNull(bytes), empty);
        CreateRet(made);
        SetInsertPoint(empty);
        CreateRet(call_original(made));
        if (use.makes) {
            SetInsertPoint(elsewhere);
            require(CreateIsNull(old), heap);
            CreateRet(take(bytes, heap));
        }
        leave_to_original(heap);
    }
};

} // namespace

void RegionHeap::clear(IRBuilder<> &builder, Value *region, Value *bytes) {
    Value *capacity = builder.CreateSub(bytes, builder.getInt64(header_bytes));
    Value *past = builder.CreateShl(builder.getInt64(1), builder.CreateLShr(capacity, grain_bits));
    builder.CreateStore(builder.CreateSub(past, builder.getInt64(1)),
                        place_of(builder, region, free_word));
    builder.CreateStore(builder.getInt64(0), place_of(builder, region, more_word));
    builder.CreateStore(capacity, place_of(builder, region, capacity_word));
}

Value *RegionHeap::bytes_of(IRBuilder<> &builder, Value *region) {
    return builder.CreateAdd(
        builder.CreateLoad(builder.getInt64Ty(), place_of(builder, region, capacity_word)),
        builder.getInt64(header_bytes));
}

Value *RegionHeap::owners_place(IRBuilder<> &builder, Value *region) {
    return place_of(builder, region, owners_word);
}

Constant *RegionHeap::none(Module &module) {
    if (empty)
        return empty;
    Type *header = ArrayType::get(Type::getInt64Ty(module.getContext()), word_count);
    empty = new GlobalVariable(module, header, true, GlobalValue::PrivateLinkage,
                               Constant::getNullValue(header), "tenure.no_region");
    return empty;
}

Function *RegionHeap::routine_for(const CallBase &call, const tn_planned_use &use) {
    // The types are the call's: C lets a declaration leave them out.
    Function *original = cast<Function>(call.getCalledOperand());
    SmallVector<Type *> parameters = types_of(SmallVector<Value *>(call.args()));
    parameters.push_back(PointerType::getUnqual(call.getContext()));
    FunctionType *type = FunctionType::get(call.getType(), parameters, false);
    Function *&routine = routines[{original, type, use.makes, use.align}];
    if (routine)
        return routine;
    routine = Function::createWithDefaultAttr(
        type, GlobalValue::InternalLinkage, original->getAddressSpace(),
        original->getName() + ".region", original->getParent());
    routine->addFnAttr(Attribute::NoInline);
    if (original->doesNotThrow())
        routine->setDoesNotThrow();
    Writer writer(*routine, *original, use, poisons);
    if (use.text_operand >= 0)
        writer.write_text();
    else if (use.size_operand < 0)
        writer.write_free();
    else if (use.freed_operand < 0)
        writer.write_allocation();
    else
        writer.write_resize();
    return routine;
}

} // namespace tenure

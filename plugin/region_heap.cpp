// A region has up to 63 grains of 16 bytes, after two words with a bit for each grain:
//
//     free   1111 1100 0001     which no object has
//     last   0000 0010 0100     where each object ends, since `free` is not told a size
//
// A new object follows the highest one if it fits there, and else takes the lowest run of free
// grains that is long enough. Each free has a barrier, so LLVM moves no access of an old object
// past one of a new object, whatever their types say.
#include "region_heap.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace tenure {
namespace {

constexpr uint64_t grain_bytes = 16, grain_bits = 4, header_bytes = 16;
const uint64_t grain_count = (tn_region_bytes - header_bytes) / grain_bytes;
constexpr uint8_t poison_byte = 0xa5;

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

    // Goes on in a new block if `condition` holds, which is the likely case.
    void require(Value *condition, BasicBlock *otherwise) {
        BasicBlock *next = new_block();
        CreateCondBr(condition, next, otherwise,
                     MDBuilder(getContext()).createBranchWeights(16, 1));
        SetInsertPoint(next);
    }

    Value *last_word() { return CreateConstInBoundsGEP1_64(getInt8Ty(), region, 8); }
    Value *lowest_bit(Value *bits) { return CreateAnd(bits, CreateNeg(bits)); }
    Value *trailing_zeros(Value *bits) {
        return CreateBinaryIntrinsic(Intrinsic::cttz, bits, getTrue());
    }

    Value *highest_bit(Value *bits) {
        return CreateXor(CreateBinaryIntrinsic(Intrinsic::ctlz, bits, getTrue()), 63);
    }

    // The grains at which an object with the use's alignment may start.
    Value *aligned_grains() {
        uint64_t step = use.align / grain_bytes;
        Value *start = CreateAdd(CreatePtrToInt(region, getInt64Ty()), getInt64(header_bytes));
        return CreateShl(getInt64(UINT64_MAX / ((uint64_t{1} << step) - 1)),
                         CreateAnd(CreateLShr(CreateNeg(start), grain_bits), step - 1));
    }

    // The bits of `free` at which a run of `grains` starts. Each round doubles the length.
    Value *starts_of_runs(Value *free, Value *grains) {
        BasicBlock *before = GetInsertBlock(), *round = new_block(), *after = new_block();
        CreateBr(round);
        SetInsertPoint(round);
        PHINode *starts = CreatePHI(getInt64Ty(), 2), *length = CreatePHI(getInt64Ty(), 2);
        Value *more = CreateBinaryIntrinsic(Intrinsic::umin, length, CreateSub(grains, length));
        Value *fewer = CreateAnd(starts, CreateLShr(starts, more)),
              *longer = CreateAdd(length, more);
        starts->addIncoming(free, before);
        starts->addIncoming(fewer, round);
        length->addIncoming(getInt64(1), before);
        length->addIncoming(longer, round);
        CreateCondBr(CreateICmpULT(longer, grains), round, after);
        SetInsertPoint(after);
        return fewer;
    }

    Value *run_from(Value *first, Value *last) { return CreateSub(CreateShl(last, 1), first); }

    // Gives an object of `bytes`, or branches to `if_full`.
    Value *take(Value *bytes, BasicBlock *if_full) {
        Value *last_byte = CreateSub(bytes, getInt64(1));
        require(CreateICmpULT(last_byte, getInt64(grain_count * grain_bytes)), if_full);
        require(CreateIsNotNull(region), if_full);
        Value *span = CreateLShr(last_byte, grain_bits), *free = CreateLoad(getInt64Ty(), region);
        Value *ends = CreateLoad(getInt64Ty(), last_word());
        BasicBlock *search = new_block(), *found = new_block();
        PHINode *start = PHINode::Create(getInt64Ty(), 2, "", found);
        bool is_aligned = use.align > grain_bytes;
        if (is_aligned) {
            CreateBr(search);
        } else {
            Value *top = highest_bit(CreateOr(CreateShl(ends, 1), 1));
            require(CreateICmpULT(CreateAdd(top, span), getInt64(grain_count)), search);
            start->addIncoming(top, GetInsertBlock());
            CreateBr(found);
        }

        SetInsertPoint(search);
        require(CreateIsNotNull(free), if_full);
        Value *starts = starts_of_runs(free, CreateAdd(span, getInt64(1)));
        starts = is_aligned ? CreateAnd(starts, aligned_grains()) : starts;
        require(CreateIsNotNull(starts), if_full);
        start->addIncoming(trailing_zeros(starts), GetInsertBlock());
        CreateBr(found);

        SetInsertPoint(found);
        Value *first = CreateShl(getInt64(1), start), *last = CreateShl(first, span);
        CreateStore(CreateXor(free, run_from(first, last)), region);
        CreateStore(CreateOr(ends, last), last_word());
        return CreateInBoundsGEP(getInt8Ty(), region,
                                 CreateAdd(CreateShl(start, grain_bits), getInt64(header_bytes)));
    }

    struct Found {
        Value *first, *last, *ends; // Its two bits, and those of all objects.
    };

    // Finds `object` in the region, or branches to `if_elsewhere`.
    Found find(Value *object, BasicBlock *if_elsewhere) {
        Value *offset =
            CreateSub(CreateSub(CreatePtrToInt(object, getInt64Ty()), getInt64(header_bytes)),
                      CreatePtrToInt(region, getInt64Ty()));
        require(CreateICmpULT(offset, getInt64(grain_count * grain_bytes)), if_elsewhere);
        Value *first = CreateShl(getInt64(1), CreateLShr(offset, grain_bits));
        Value *ends = CreateLoad(getInt64Ty(), last_word());
        return {first, lowest_bit(CreateAnd(ends, CreateNeg(first))), ends};
    }

    Value *bytes_of(Found found) {
        Value *grains = CreateSub(trailing_zeros(found.last), trailing_zeros(found.first));
        return CreateShl(CreateAdd(grains, getInt64(1)), grain_bits);
    }

    void give(Value *object, Found found) {
        if (poisons)
            CreateMemSet(object, getInt8(poison_byte), bytes_of(found), Align(grain_bytes));
        CreateCall(InlineAsm::get(FunctionType::get(getVoidTy(), {object->getType()}, false), "",
                                  "X,~{memory}", true),
                   {object});
        CreateStore(CreateXor(CreateLoad(getInt64Ty(), last_word()), found.last), last_word());
        CreateStore(CreateOr(CreateLoad(getInt64Ty(), region), run_from(found.first, found.last)),
                    region);
    }

    // With these in the place of the old object and of the size, unless they are null.
    CallInst *call_original(Value *old = nullptr, Value *bytes = nullptr) {
        SmallVector<Value *> arguments(make_pointer_range(drop_end(self.args())));
        if (old)
            arguments[use.freed_operand] = old;
        if (bytes)
            arguments[use.size_operand] = bytes;
        CallInst *call = CreateCall(&original, arguments);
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

    void write_allocation() {
        BasicBlock *heap = new_block();
        Value *bytes = self.getArg(use.size_operand);
        if (use.count_operand >= 0) {
            Value *count = self.getArg(use.count_operand);
            require(CreateICmpULE(CreateOr(count, bytes), getInt64(UINT32_MAX)), heap);
            bytes = CreateMul(count, bytes);
        }
        Value *object = take(bytes, heap);
        if (use.is_zeroed)
            zero(object, bytes);
        CreateRet(object);
        leave_to_original(heap);
    }

    // Most objects are so small that a call of `memset` would take longer.
    void zero(Value *object, Value *bytes) {
        BasicBlock *large = new_block();
        require(CreateICmpULE(bytes, getInt64(2 * grain_bytes)), large);
        Value *last = CreateAnd(CreateSub(bytes, getInt64(1)), grain_bytes);
        for (Value *grain : {object, CreateInBoundsGEP(getInt8Ty(), object, last)})
            CreateMemSet(grain, getInt8(0), grain_bytes, Align(grain_bytes));
        CreateRet(object);
        SetInsertPoint(large);
        CreateMemSet(object, getInt8(0), bytes, Align(grain_bytes));
    }

    // What a size of 0 means is left to the original, with an object that is really on the heap.
    void write_resize() {
        BasicBlock *heap = new_block(), *elsewhere = use.makes ? new_block() : heap;
        BasicBlock *to_heap = new_block(), *move = new_block(), *failed = new_block();
        Value *old = self.getArg(use.freed_operand), *bytes = self.getArg(use.size_operand);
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
        CreateMemCpy(made, Align(1), old, Align(grain_bytes),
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

void RegionHeap::clear(IRBuilder<> &builder, Value *region) {
    builder.CreateStore(builder.getInt64(UINT64_MAX >> (64 - grain_count)), region);
    builder.CreateStore(builder.getInt64(0),
                        builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), region, 8));
}

Function *RegionHeap::routine_for(const CallBase &call, const tn_planned_use &use) {
    Function *original = call.getCalledFunction();
    Function *&routine = routines[{original, use.makes, use.align}];
    if (routine)
        return routine;
    SmallVector<Type *> parameters(original->getFunctionType()->params());
    parameters.push_back(PointerType::getUnqual(call.getContext()));
    routine = Function::createWithDefaultAttr(
        FunctionType::get(original->getReturnType(), parameters, false),
        GlobalValue::InternalLinkage, original->getAddressSpace(), original->getName() + ".region",
        original->getParent());
    routine->addFnAttr(Attribute::NoInline);
    if (original->doesNotThrow())
        routine->setDoesNotThrow();
    Writer writer(*routine, *original, use, poisons);
    if (use.size_operand < 0)
        writer.write_free();
    else if (use.freed_operand < 0)
        writer.write_allocation();
    else
        writer.write_resize();
    return routine;
}

} // namespace tenure

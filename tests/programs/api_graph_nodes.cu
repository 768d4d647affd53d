// Each kind of node is added, read back, changed in its graph and changed in an executable.
// nvcc: -lcuda
#include "graphs.h"
#include <unistd.h>

__device__ int table[4] = {10, 11, 12, 13};

const auto DOWN = cudaMemcpyDeviceToHost, UP = cudaMemcpyHostToDevice;
cudaGraph_t graph;
cudaGraphNode_t node;
int *values;

void start_graph() { graph = new_graph(), node = nullptr; }

cudaGraphNodeType type_of_node() {
    auto type = cudaGraphNodeTypeCount;
    OK(TWIN(GraphNodeGetType, node, &type));
    return type;
}

void kernels() {
    start_graph();
    node = add_digit(graph, 1);
    CHECK(type_of_node() == cudaGraphNodeTypeKernel && run(graph) == 1);
    Append two(2), three(3), seen(0);
    OK(TWIN(GraphKernelNodeSetParams, node, &two.node));
    OK(TWIN(GraphKernelNodeGetParams, node, &seen.node));
    CHECK(seen.node.func == two.node.func && *(int *)seen.node.kernelParams[1] == 2);
    cudaGraphExec_t executable = instantiate(graph);
    OK(TWIN(GraphExecKernelNodeSetParams, executable, node, &three.node));
    CHECK(run(executable) == 3 && run(graph) == 2);

    cudaGraphNode_t other = add_digit(graph, 4, node);
    cudaLaunchAttributeValue given = {}, kept = {};
    given.cooperative = 1;
    OK(TWIN(GraphKernelNodeSetAttribute, node, cudaLaunchAttributeCooperative, &given));
    OK(TWIN(GraphKernelNodeCopyAttributes, other, node));
    OK(TWIN(GraphKernelNodeGetAttribute, other, cudaLaunchAttributeCooperative, &kept));
    CHECK(kept.cooperative == 1 && run(graph) == 24);
    cudaHostNodeParams host;
    FAILS(TWIN(GraphHostNodeGetParams, node, &host), cudaErrorInvalidValue);
}

// Of one of the values to the number, in the structure of the API in use.
struct Copy {
    union {
        cudaMemcpy3DParms node;
        CUDA_MEMCPY3D theirs;
    };

    explicit Copy(int index) : theirs() {
        if (driver) {
            theirs.srcMemoryType = CU_MEMORYTYPE_DEVICE, theirs.dstMemoryType = CU_MEMORYTYPE_HOST;
            theirs.srcDevice = (CUdeviceptr)(values + index), theirs.dstHost = number;
            theirs.WidthInBytes = 4, theirs.Height = theirs.Depth = 1;
        } else {
            node.srcPtr = {values + index, 4, 4, 1}, node.dstPtr = {number, 4, 4, 1};
            node.extent = {4, 1, 1}, node.kind = DOWN;
        }
    }
    void *source() { return driver ? (void *)theirs.srcDevice : node.srcPtr.ptr; }
};

void copies() {
    start_graph();
    Copy first(0), second(1), third(2), seen(3);
    OK(TWIN(GraphAddMemcpyNode, &node, graph, nullptr, 0, &first.node));
    CHECK_EQUAL(run(graph), 10);
    OK(TWIN(GraphMemcpyNodeSetParams, node, &second.node));
    OK(TWIN(GraphMemcpyNodeGetParams, node, &seen.node));
    CHECK(seen.source() == values + 1 && (driver || seen.node.kind == DOWN));
    cudaGraphExec_t executable = instantiate(graph);
    OK(TWIN(GraphExecMemcpyNodeSetParams, executable, node, &third.node));
    CHECK(run(executable) == 12 && run(graph) == 11);
}

void the_runtimes_short_forms_of_copies() {
    start_graph();
    OK(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, number, values, 4, DOWN));
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphMemcpyNodeSetParams1D(node, number, values + 1, 4, DOWN));
    CHECK(run(executable) == 10 && run(graph) == 11);
    OK(cudaGraphExecMemcpyNodeSetParams1D(executable, node, number, values + 2, 4, DOWN));
    CHECK_EQUAL(run(executable), 12);

    start_graph();
    int *sources = pinned(3);
    for (int i = 0; i < 3; i++) sources[i] = 20 + i;
    cudaGraphNode_t up = nullptr;
    OK(cudaGraphAddMemcpyNodeToSymbol(&up, graph, nullptr, 0, table, sources, 4, 12, UP));
    OK(cudaGraphAddMemcpyNodeFromSymbol(&node, graph, &up, 1, number, table, 4, 12, DOWN));
    executable = instantiate(graph);
    OK(cudaGraphMemcpyNodeSetParamsToSymbol(up, table, sources + 1, 4, 12, UP));
    CHECK(run(executable) == 20 && run(graph) == 21);
    OK(cudaGraphExecMemcpyNodeSetParamsToSymbol(executable, up, table, sources + 2, 4, 12, UP));
    OK(cudaGraphMemcpyNodeSetParamsFromSymbol(node, number, table, 4, 4, DOWN));
    CHECK(run(executable) == 22 && run(graph) == 11);
    OK(cudaGraphExecMemcpyNodeSetParamsFromSymbol(executable, node, number, table, 4, 0, DOWN));
    CHECK_EQUAL(run(executable), 10);
}

void fills() {
    start_graph();
    cudaMemsetParams fill = {number, 0, 0x0102, 2, 2, 1}, seen = {};
    OK(TWIN(GraphAddMemsetNode, &node, graph, nullptr, 0, &fill));
    CHECK_EQUAL(run(graph), 0x01020102);
    fill.value = 3;
    OK(TWIN(GraphMemsetNodeSetParams, node, &fill));
    OK(TWIN(GraphMemsetNodeGetParams, node, &seen));
    CHECK(seen.dst == number && seen.value == 3 && seen.elementSize == 2 && seen.width == 2);
    cudaGraphExec_t executable = instantiate(graph);
    fill.value = 4;
    OK(TWIN(GraphExecMemsetNodeSetParams, executable, node, &fill));
    CHECK(run(executable) == 0x00040004 && run(graph) == 0x00030003);
    fill.elementSize = 3;
    FAILS(TWIN(GraphMemsetNodeSetParams, node, &fill), cudaErrorInvalidValue);
}

void set_number(void *value) { *number = (intptr_t)value; }

void host_functions() {
    start_graph();
    cudaHostNodeParams call = {set_number, (void *)1}, seen = {};
    OK(TWIN(GraphAddHostNode, &node, graph, nullptr, 0, &call));
    call.userData = (void *)2;
    OK(TWIN(GraphHostNodeSetParams, node, &call));
    OK(TWIN(GraphHostNodeGetParams, node, &seen));
    CHECK(seen.fn == set_number && seen.userData == (void *)2);
    cudaGraphExec_t executable = instantiate(graph);
    call.userData = (void *)3;
    OK(TWIN(GraphExecHostNodeSetParams, executable, node, &call));
    CHECK(run(executable) == 3 && run(graph) == 2);
}

void nodes_of_any_kind() {
    start_graph();
    cudaGraphNodeParams any = {cudaGraphNodeTypeHost};
    any.host = {set_number, (void *)1};
    OK(TWIN(GraphAddNode, &node, graph, nullptr, nullptr, 0, &any));
    cudaGraphExec_t executable = instantiate(graph);
    any.host.userData = (void *)2;
    OK(TWIN(GraphNodeSetParams, node, &any));
    CHECK(run(executable) == 1 && run(graph) == 2);
    OK(TWIN(GraphExecNodeSetParams, executable, node, &any));
    CHECK_EQUAL(run(executable), 2);
}

void children() {
    start_graph();
    cudaGraph_t original = capture([] { append_digit(1); }), own = nullptr;
    cudaGraphNode_t empty = nullptr;
    OK(TWIN(GraphAddChildGraphNode, &node, graph, nullptr, 0, original));
    OK(TWIN(GraphAddEmptyNode, &empty, graph, &node, 1));
    add_digit(graph, 9, empty);
    cudaGraphExec_t executable = instantiate(graph);
    OK(TWIN(GraphExecChildGraphNodeSetParams, executable, node, capture([] { append_digit(2); })));
    OK(TWIN(GraphChildGraphNodeGetGraph, node, &own));
    size_t count = 1;
    OK(cudaGraphGetNodes(own, &node, &count));
    add_digit(own, 3, node);
    CHECK(run(executable) == 29 && run(graph) == 139 && run(original) == 1);
    node = empty;
    CHECK_EQUAL(type_of_node(), cudaGraphNodeTypeEmpty);
}

void events() {
    start_graph();
    cudaEvent_t unused = new_event(), earlier = new_event(), awaited = new_event();
    cudaEvent_t recorded = new_event(), seen = nullptr;
    cudaGraphNode_t wait = nullptr, record = nullptr;
    OK(TWIN(GraphAddEventWaitNode, &wait, graph, nullptr, 0, unused));
    node = add_digit(graph, 2, wait);
    OK(TWIN(GraphAddEventRecordNode, &record, graph, &node, 1, unused));
    OK(TWIN(GraphEventWaitNodeSetEvent, wait, earlier));
    OK(TWIN(GraphEventWaitNodeGetEvent, wait, &seen));
    CHECK(seen == earlier);
    OK(TWIN(GraphEventRecordNodeSetEvent, record, awaited));
    OK(TWIN(GraphEventRecordNodeGetEvent, record, &seen));
    CHECK(seen == awaited);
    cudaGraphExec_t executable = instantiate(graph);
    OK(TWIN(GraphExecEventRecordNodeSetEvent, executable, record, recorded));
    OK(TWIN(GraphExecEventWaitNodeSetEvent, executable, wait, awaited));
    run(executable);

    cudaStream_t side = new_stream();
    *number = 0;
    Gate gate(side);
    append<<<1, 1, 0, side>>>(number, 1);
    OK(cudaEventRecord(awaited, side));
    OK(TWIN(GraphLaunch, executable, stream));
    usleep(20000);
    CHECK_EQUAL(cudaEventQuery(recorded), cudaErrorNotReady);
    gate.open();
    OK(cudaEventSynchronize(recorded));
    CHECK_EQUAL(*number, 12);
}

size_t graph_memory(cudaGraphMemAttributeType figure) {
    size_t bytes = 1;
    OK(TWIN(DeviceGetGraphMemAttribute, 0, figure, &bytes));
    return bytes;
}

void allocations() {
    start_graph();
    cudaMemAllocNodeParams request = {{cudaMemAllocationTypePinned}}, seen = {};
    request.poolProps.location = FIRST_DEVICE, request.bytesize = 4 << 20;
    cudaGraphNode_t allocate = nullptr, fill = nullptr, release = nullptr;
    OK(TWIN(GraphAddMemAllocNode, &allocate, graph, nullptr, 0, &request));
    cudaMemsetParams sevens = {request.dptr, 0, 7, 4, 1, 1};
    OK(TWIN(GraphAddMemsetNode, &fill, graph, &allocate, 1, &sevens));
    OK(cudaGraphAddMemcpyNode1D(&node, graph, &fill, 1, number, request.dptr, 4, DOWN));
    OK(TWIN(GraphAddMemFreeNode, &release, graph, &node, 1, request.dptr));
    void *freed = nullptr;
    OK(TWIN(GraphMemAllocNodeGetParams, allocate, &seen));
    OK(TWIN(GraphMemFreeNodeGetParams, release, &freed));
    CHECK(seen.dptr == request.dptr && seen.bytesize == 4 << 20 && freed == request.dptr);
    CHECK_EQUAL(run(graph), 7);
    CHECK(graph_memory(cudaGraphMemAttrReservedMemCurrent) >= 4 << 20);
    OK(TWIN(GraphDestroy, graph));
    OK(TWIN(DeviceGraphMemTrim, 0));
    CHECK_EQUAL(graph_memory(cudaGraphMemAttrReservedMemCurrent), 0);
    CHECK(graph_memory(cudaGraphMemAttrUsedMemHigh) >= 4 << 20);
    size_t zero = 0;
    OK(TWIN(DeviceSetGraphMemAttribute, 0, cudaGraphMemAttrUsedMemHigh, &zero));
    CHECK_EQUAL(graph_memory(cudaGraphMemAttrUsedMemHigh), 0);
    FAILS(TWIN(DeviceSetGraphMemAttribute, 0, cudaGraphMemAttrUsedMemCurrent, &zero), 1);
}

void a_capture_uses_freed_memory_again() {
    int *scratch[2];
    graph = capture([&] {
        for (int *&each : scratch) {
            OK(cudaMallocAsync(&each, 4 << 20, stream));
            store<<<1, 1, 0, stream>>>(each, &each - scratch + 4);
            OK(cudaMemcpyAsync(number, each, 4, cudaMemcpyDefault, stream));
            OK(cudaFreeAsync(each, stream));
        }
    });
    CHECK(scratch[0] == scratch[1] && run(graph) == 5 && run(graph) == 5);
    OK(cudaGraphDestroy(graph));
}

void what_a_launch_allocates_outlives_the_graph() {
    int *kept;
    graph = capture([&] {
        OK(cudaMallocAsync(&kept, 4 << 20, stream));
        store<<<1, 1, 0, stream>>>(kept, 6);
    });
    cudaGraph_t clone;
    cudaGraphExec_t executable = instantiate(graph), second;
    FAILS(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
    FAILS(cudaGraphInstantiate(&second, graph, 0), cudaErrorNotSupported);
    run(executable);
    FAILS(cudaGraphLaunch(executable, stream), cudaErrorInvalidValue);
    OK(cudaFree(kept));
    run(executable);
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
    CHECK_EQUAL(fetch(kept), 6);
    OK(cudaFree(kept));
}

void operations_on_words() {
    start_graph();
    CUstreamBatchMemOpParams write = {CU_STREAM_MEM_OP_WRITE_VALUE_32};
    write.writeValue.address = (CUdeviceptr)number, write.writeValue.value = 1;
    CUDA_BATCH_MEM_OP_NODE_PARAMS batch = {current_context(), 1, &write}, seen = {};
    OK(cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &batch));
    write.writeValue.value = 2;
    OK(cuGraphBatchMemOpNodeSetParams(node, &batch));
    write.writeValue.value = 3;
    OK(cuGraphBatchMemOpNodeGetParams(node, &seen));
    CHECK(seen.count == 1 && seen.paramArray->writeValue.value == 2);
    cudaGraphExec_t executable = instantiate(graph);
    OK(cuGraphExecBatchMemOpNodeSetParams(executable, node, &batch));
    CHECK(run(executable) == 3 && run(graph) == 2);
}

int main() {
    stream = new_stream(), number = pinned();
    OK(cudaGetSymbolAddress((void **)&values, table));
    FOR_BOTH_APIS {
        kernels();
        copies();
        fills();
        host_functions();
        nodes_of_any_kind();
        children();
        events();
        allocations();
    }
    the_runtimes_short_forms_of_copies();
    a_capture_uses_freed_memory_again();
    what_a_launch_allocates_outlives_the_graph();
    operations_on_words();
}

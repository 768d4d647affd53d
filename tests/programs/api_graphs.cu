// Graphs: captured and built, launched and updated, and what ruins a capture.
#include "api.h"
#include <unistd.h>

cudaStream_t stream;

cudaGraphExec_t instantiate(cudaGraph_t graph) {
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph));
    return executable;
}

// Launches it with the number at 0, and gives what that has become.
int run(cudaGraphExec_t executable, int *number) {
    *number = 0;
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    return *number;
}

template <class Work> cudaGraph_t capture(Work work) {
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

struct Append {
    int *number, digit;
    void *arguments[2] = {&number, &digit};
    cudaKernelNodeParams node = {(void *)append, 1, 1, 0, arguments};

    Append(int *number, int digit) : number(number), digit(digit) {}
};

void a_capture_follows_events_into_other_streams() {
    int *number = pinned(), *copy = pinned();
    cudaStream_t side = new_stream();
    cudaEvent_t fork = new_event(), join = new_event();
    cudaGraph_t graph = capture([&] {
        append<<<1, 1, 0, stream>>>(number, 1);
        OK(cudaEventRecord(fork, stream));
        OK(cudaStreamWaitEvent(side, fork));
        append<<<1, 1, 0, side>>>(number, 2);
        OK(cudaEventRecord(join, side));
        OK(cudaMemsetAsync(copy, 0xff, 4, stream));
        OK(cudaStreamWaitEvent(stream, join));
        OK(cudaMemcpyAsync(copy, number, 4, cudaMemcpyDefault, stream));
        OK(cudaLaunchHostFunc(stream, [](void *number) { *(int *)number *= -1; }, number));
        cudaStreamCaptureStatus status;
        OK(cudaStreamIsCapturing(side, &status));
        CHECK_EQUAL(status, cudaStreamCaptureStatusActive);
    });
    FINISH();
    CHECK_EQUAL(*number, 0);
    size_t nodes, edges, roots;
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
    OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
    CHECK(nodes == 5 && edges == 5 && roots == 1);
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphDestroy(graph));
    CHECK(run(executable, number) == -12 && run(executable, number) == -12 && *copy == 12);
    OK(cudaGraphExecDestroy(executable));
}

void edges_decide_the_order() {
    int *number = pinned();
    cudaGraph_t graph, parent, clone;
    cudaGraphNode_t first, second, child, found;
    OK(cudaGraphCreate(&graph, 0));
    Append one(number, 1), two(number, 2), three(number, 3);
    OK(cudaGraphAddKernelNode(&second, graph, nullptr, 0, &two.node));
    OK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &one.node));
    OK(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
    CHECK_EQUAL(run(instantiate(graph), number), 12);

    OK(cudaGraphCreate(&parent, 0));
    OK(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, graph));
    OK(cudaGraphAddKernelNode(&found, parent, &child, 1, &three.node));
    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphNodeFindInClone(&found, first, clone));
    OK(cudaGraphDestroyNode(found));
    OK(cudaGraphKernelNodeSetParams(first, &three.node));
    CHECK_EQUAL(run(instantiate(parent), number), 123);
    CHECK_EQUAL(run(instantiate(clone), number), 2);
    CHECK_EQUAL(run(instantiate(graph), number), 32);

    cudaKernelNodeParams kept;
    OK(cudaGraphKernelNodeGetParams(second, &kept));
    CHECK(kept.func == (void *)append && *(int *)kept.kernelParams[1] == 2);
    OK(cudaGraphAddDependencies(graph, &second, &first, nullptr, 1));
    cudaGraphExec_t cyclic;
    REFUSED(cudaGraphInstantiate(&cyclic, graph), cudaErrorInvalidValue);
}

void an_executable_can_be_changed() {
    int *number = pinned();
    auto digits = [&](int first, int count) {
        return capture([&] {
            for (int i = 0; i < count; i++) append<<<1, 1, 0, stream>>>(number, first + i);
        });
    };
    cudaGraph_t graph = digits(1, 2);
    cudaGraphExec_t executable = instantiate(graph);
    cudaGraphExecUpdateResultInfo outcome;
    OK(cudaGraphExecUpdate(executable, digits(5, 2), &outcome));
    CHECK_EQUAL(run(executable, number), 56);
    REFUSED(cudaGraphExecUpdate(executable, digits(1, 3), &outcome), cudaErrorGraphExecUpdateFailure);
    CHECK_EQUAL(outcome.result, cudaGraphExecUpdateErrorTopologyChanged);
    cudaGraphNode_t root;
    size_t count = 1;
    OK(cudaGraphGetRootNodes(graph, &root, &count));
    Append nine(number, 9);
    OK(cudaGraphExecKernelNodeSetParams(executable, root, &nine.node));
    CHECK_EQUAL(run(executable, number), 96);
    OK(cudaGraphNodeSetEnabled(executable, root, 0));
    CHECK_EQUAL(run(executable, number), 6);
}

void nodes_fill_copy_and_record() {
    int *number = pinned();
    Array<int> device(2);
    cudaEvent_t event = new_event();
    cudaGraph_t graph;
    cudaGraphNode_t fill, copy, record;
    OK(cudaGraphCreate(&graph, 0));
    cudaGraphNodeParams any = {cudaGraphNodeTypeMemset};
    any.memset = {device.device, 0, 77, 4, 2, 1};
    OK(cudaGraphAddNode(&fill, graph, nullptr, nullptr, 0, &any));
    OK(cudaGraphAddMemcpyNode1D(&copy, graph, &fill, 1, number, device.device + 1, 4,
                                cudaMemcpyDeviceToHost));
    OK(cudaGraphAddEventRecordNode(&record, graph, &copy, 1, event));
    OK(cudaGraphLaunch(instantiate(graph), stream));
    OK(cudaEventSynchronize(event));
    CHECK_EQUAL(*number, 77);
}

void a_graph_can_allocate() {
    int *number = pinned(), *scratch;
    cudaGraphExec_t executable = instantiate(capture([&] {
        OK(cudaMallocAsync(&scratch, 4, stream));
        store<<<1, 1, 0, stream>>>(scratch, 4);
        OK(cudaMemcpyAsync(number, scratch, 4, cudaMemcpyDefault, stream));
        OK(cudaFreeAsync(scratch, stream));
    }));
    CHECK(run(executable, number) == 4 && run(executable, number) == 4);
}

void an_executable_keeps_the_graphs_objects() {
    static volatile int destroyed;
    int *number = pinned();
    cudaGraph_t graph = capture([&] { append<<<1, 1, 0, stream>>>(number, 1); });
    cudaUserObject_t object;
    OK(cudaUserObjectCreate(&object, number, [](void *) { destroyed = 1; }, 1, 1));
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphDestroy(graph));
    CHECK(run(executable, number) == 1 && !destroyed);
    OK(cudaGraphExecDestroy(executable));
    while (!destroyed) usleep(1000);
}

template <class Work> void ruins_a_capture(Work work, cudaError_t error, cudaError_t at_end) {
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK_EQUAL(work(), error);
    REFUSED(cudaStreamEndCapture(stream, &graph), at_end);
    CHECK(graph == nullptr);
    OK(cudaStreamSynchronize(stream));
}

void some_calls_ruin_a_capture() {
    int *number = pinned(), *pointer;
    cudaStream_t side = new_stream();
    cudaEvent_t event = new_event();
    auto unsupported = cudaErrorStreamCaptureUnsupported, ruined = cudaErrorStreamCaptureInvalidated;
    ruins_a_capture([&] { return cudaStreamSynchronize(stream); }, unsupported, ruined);
    ruins_a_capture([&] { return cudaDeviceSynchronize(); }, unsupported, ruined);
    ruins_a_capture([&] { return cudaMalloc(&pointer, 4); }, unsupported, ruined);
    ruins_a_capture([&] { return cudaMemsetAsync(number, 0, 4, 0); },
                    cudaErrorStreamCaptureImplicit, ruined);
    auto fork = [&] {
        OK(cudaEventRecord(event, stream));
        OK(cudaStreamWaitEvent(side, event));
        return cudaMemsetAsync(number, 0, 4, side);
    };
    ruins_a_capture(fork, cudaSuccess, cudaErrorStreamCaptureUnjoined);
    REFUSED(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal), unsupported);
}

int main() {
    stream = new_stream();
    a_capture_follows_events_into_other_streams();
    edges_decide_the_order();
    an_executable_can_be_changed();
    nodes_fill_copy_and_record();
    a_graph_can_allocate();
    an_executable_keeps_the_graphs_objects();
    some_calls_ruin_a_capture();
}

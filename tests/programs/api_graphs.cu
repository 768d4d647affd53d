// Graphs: captured and built, launched and updated, and what ruins a capture.
// nvcc: -lcuda
#include "graphs.h"
#include <fstream>
#include <string>
#include <unistd.h>

cudaStreamCaptureStatus capture_status(cudaStream_t of) {
    auto status = (cudaStreamCaptureStatus)-1;
    OK(TWIN(StreamIsCapturing, of, &status));
    return status;
}

void a_capture_follows_events_into_other_streams() {
    int *copy = pinned();
    cudaStream_t side = new_stream();
    cudaEvent_t fork = new_event(), join = new_event();
    *number = 0;
    cudaGraph_t graph = capture([&] {
        append_digit(1);
        OK(cudaEventRecord(fork, stream));
        OK(cudaStreamWaitEvent(side, fork));
        append<<<1, 1, 0, side>>>(number, 2);
        OK(cudaEventRecord(join, side));
        OK(cudaMemsetAsync(copy, 0xff, 4, stream));
        OK(cudaStreamWaitEvent(stream, join));
        OK(cudaMemcpyAsync(copy, number, 4, cudaMemcpyDefault, stream));
        OK(cudaLaunchHostFunc(stream, [](void *) { *number *= -1; }, nullptr));
        CHECK_EQUAL(capture_status(side), cudaStreamCaptureStatusActive);
    });
    FINISH();
    CHECK(*number == 0 && capture_status(side) == cudaStreamCaptureStatusNone);
    size_t nodes = 0, edges = 0, roots = 0;
    OK(TWIN(GraphGetNodes, graph, nullptr, &nodes));
    OK(TWIN(GraphGetEdges, graph, nullptr, nullptr, nullptr, &edges));
    OK(TWIN(GraphGetRootNodes, graph, nullptr, &roots));
    CHECK(nodes == 5 && edges == 5 && roots == 1);
    cudaGraphExec_t executable = nullptr;
    OK(TWIN(GraphInstantiate, &executable, graph, 0));
    OK(TWIN(GraphDestroy, graph));
    OK(TWIN(GraphUpload, executable, stream));
    CHECK(run(executable) == -12 && run(executable) == -12 && *copy == 12);
}

void nodes_can_be_added_in_the_midst_of_a_capture() {
    cudaGraph_t graph = new_graph();
    capture_into(graph, [&] {
        append_digit(1);
        auto status = cudaStreamCaptureStatusNone;
        unsigned long long identity;
        cudaGraph_t seen = nullptr;
        const cudaGraphNode_t *last = nullptr;
        size_t count = 0;
        OK(TWIN(StreamGetCaptureInfo, stream, &status, &identity, &seen, &last, nullptr, &count));
        CHECK(status == cudaStreamCaptureStatusActive && seen == graph && count == 1);
        cudaGraphNode_t added = add_digit(graph, 3, add_digit(graph, 2, *last));
        unsigned replace = cudaStreamSetCaptureDependencies;
        OK(TWIN(StreamUpdateCaptureDependencies, stream, &added, nullptr, 1, replace));
        append_digit(4);
    });
    CHECK_EQUAL(run(graph), 1234);
}

void edges_decide_the_order() {
    cudaGraph_t graph = new_graph(), clone = nullptr;
    cudaGraphNode_t second = add_digit(graph, 2), first = add_digit(graph, 1), found = nullptr;
    OK(TWIN(GraphAddDependencies, graph, &first, &second, nullptr, 1));
    CHECK_EQUAL(run(graph), 12);
    size_t count = 1;
    OK(TWIN(GraphNodeGetDependencies, second, &found, nullptr, &count));
    CHECK(found == first);
    OK(TWIN(GraphNodeGetDependentNodes, first, &found, nullptr, &count));
    CHECK(found == second);

    OK(TWIN(GraphClone, &clone, graph));
    OK(TWIN(GraphNodeFindInClone, &found, first, clone));
    OK(TWIN(GraphDestroyNode, found));
    CHECK_EQUAL(run(clone), 2);
    CHECK_EQUAL(run(graph), 12);

    FAILS(TWIN(GraphAddDependencies, graph, &first, &second, nullptr, 1), cudaErrorInvalidValue);
    OK(TWIN(GraphAddDependencies, graph, &second, &first, nullptr, 1));
    cudaGraphExec_t cyclic;
    FAILS(TWIN(GraphInstantiateWithFlags, &cyclic, graph, 0), cudaErrorInvalidValue);
    OK(TWIN(GraphRemoveDependencies, graph, &first, &second, nullptr, 1));
    CHECK_EQUAL(run(graph), 21);
    FAILS(TWIN(GraphDestroy, nullptr), cudaErrorInvalidValue);
    FAILS(TWIN(GraphLaunch, nullptr, stream), cudaErrorInvalidValue);
}

void an_edge_keeps_its_data() {
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t first = add_digit(graph, 1), second = add_digit(graph, 2), from, to;
    cudaGraphEdgeData data = {cudaGraphKernelNodePortProgrammatic, 0, 1}, seen = {};
    OK(TWIN(GraphAddDependencies, graph, &first, &second, &data, 1));
    size_t count = 1;
    FAILS(TWIN(GraphGetEdges, graph, &from, &to, nullptr, &count), cudaErrorLossyQuery);
    OK(TWIN(GraphGetEdges, graph, &from, &to, &seen, &count));
    CHECK_EQUAL(seen.type, cudaGraphDependencyTypeProgrammatic);
}

void a_graph_can_be_drawn() {
    char path[] = "/tmp/graph XXXXXX";
    close(mkstemp(path));
    OK(TWIN(GraphDebugDotPrint, capture([] { append_digit(1), append_digit(2); }), path, 0));
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    unlink(path);
    CHECK(text.find("digraph") == 0 && text.find("append") != text.npos);
    CHECK(text.find("->") != text.npos && text.find("->") == text.rfind("->"));
    FAILS(TWIN(GraphDebugDotPrint, new_graph(), "/absent/graph", 0), cudaErrorOperatingSystem);
}

void an_executable_can_be_changed() {
    auto digits = [](int first, int count) {
        return capture([&] {
            for (int i = 0; i < count; i++) append_digit(first + i);
        });
    };
    cudaGraph_t graph = digits(1, 2);
    cudaGraphExec_t executable = nullptr;
    cudaGraphInstantiateParams options = {cudaGraphInstantiateFlagAutoFreeOnLaunch};
    OK(TWIN(GraphInstantiateWithParams, &executable, graph, &options));
    unsigned long long flags = 0;
    OK(TWIN(GraphExecGetFlags, executable, &flags));
    CHECK(flags == options.flags && run(executable) == 12);
    cudaGraphExecUpdateResultInfo outcome = {};
    OK(TWIN(GraphExecUpdate, executable, digits(5, 2), &outcome));
    CHECK_EQUAL(run(executable), 56);
    CHECK_EQUAL(TWIN(GraphExecUpdate, executable, digits(1, 3), &outcome), 910);
    CHECK_EQUAL(outcome.result, cudaGraphExecUpdateErrorTopologyChanged);
    cudaGetLastError();
    cudaGraphNode_t root = nullptr;
    size_t count = 1;
    OK(TWIN(GraphGetRootNodes, graph, &root, &count));
    OK(TWIN(GraphNodeSetEnabled, executable, root, 0));
    unsigned enabled = 1;
    OK(TWIN(GraphNodeGetEnabled, executable, root, &enabled));
    CHECK(!enabled && run(executable) == 6);
}

void an_executable_keeps_the_graphs_objects() {
    volatile int *destroyed = pinned();
    cudaGraph_t graph = capture([] { append_digit(1); });
    cudaUserObject_t object = nullptr;
    cudaHostFn_t destructor = [](void *flag) { *(int *)flag = 1; };
    OK(TWIN(UserObjectCreate, &object, (void *)destroyed, destructor, 1, 1));
    OK(TWIN(UserObjectRetain, object, 2));
    OK(TWIN(GraphRetainUserObject, graph, object, 2, cudaGraphUserObjectMove));
    OK(TWIN(UserObjectRelease, object, 1));
    cudaGraph_t other = new_graph();
    OK(TWIN(GraphRetainUserObject, other, object, 1, 0));
    OK(TWIN(GraphReleaseUserObject, other, object, 1));
    cudaGraphExec_t executable = instantiate(graph);
    OK(TWIN(GraphDestroy, graph));
    CHECK(run(executable) == 1 && !*destroyed);
    OK(TWIN(GraphExecDestroy, executable));
    while (!*destroyed) usleep(1000);
}

template <class Work> void ruins_a_capture(Work work, cudaError_t error, cudaError_t at_end) {
    cudaGraph_t graph;
    OK(TWIN(StreamBeginCapture, stream, cudaStreamCaptureModeGlobal));
    CHECK_EQUAL(work(), error);
    CHECK_EQUAL(TWIN(StreamEndCapture, stream, &graph), at_end);
    CHECK(graph == nullptr);
    cudaGetLastError();
    OK(cudaStreamSynchronize(stream));
}

void some_calls_ruin_a_capture() {
    void *pointer;
    cudaStream_t side = new_stream();
    cudaStream_t apart = new_stream(cudaStreamNonBlocking);
    cudaEvent_t event = new_event();
    OK(cudaEventRecord(event, apart));
    auto unsupported = cudaErrorStreamCaptureUnsupported,
        ruined = cudaErrorStreamCaptureInvalidated;
    ruins_a_capture([&] { return TWIN(StreamSynchronize, stream); }, unsupported, ruined);
    ruins_a_capture([&] { return cudaDeviceSynchronize(); }, unsupported, ruined);
    ruins_a_capture([&] { return EITHER(Malloc, MemAlloc, &pointer, 4); }, unsupported, ruined);
    ruins_a_capture([&] { return cudaMemsetAsync(number, 0, 4, 0); },
                    cudaErrorStreamCaptureImplicit, ruined);
    ruins_a_capture([&] { return cudaStreamQuery(apart); }, unsupported, ruined);
    ruins_a_capture([&] { return cudaEventSynchronize(event); }, unsupported, ruined);
    ruins_a_capture([&] { return cudaMallocAsync(&pointer, 4, apart); }, unsupported, ruined);
    auto fork = [&] {
        OK(cudaEventRecord(event, stream));
        OK(cudaStreamWaitEvent(side, event));
        return cudaMemsetAsync(number, 0, 4, side);
    };
    ruins_a_capture(fork, cudaSuccess, cudaErrorStreamCaptureUnjoined);
    FAILS(TWIN(StreamBeginCapture, nullptr, cudaStreamCaptureModeGlobal), unsupported);

    auto mode = cudaStreamCaptureModeRelaxed;
    OK(TWIN(ThreadExchangeStreamCaptureMode, &mode));
    capture([&] { OK(cudaMalloc(&pointer, 4)); });
    OK(TWIN(ThreadExchangeStreamCaptureMode, &mode));
}

int main() {
    stream = new_stream(), number = pinned();
    FOR_BOTH_APIS {
        a_capture_follows_events_into_other_streams();
        nodes_can_be_added_in_the_midst_of_a_capture();
        edges_decide_the_order();
        an_edge_keeps_its_data();
        a_graph_can_be_drawn();
        an_executable_can_be_changed();
        an_executable_keeps_the_graphs_objects();
        some_calls_ruin_a_capture();
    }
}

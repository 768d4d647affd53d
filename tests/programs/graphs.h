// What the programs that test graphs share.
#pragma once

#include "twins.h"

inline cudaStream_t stream;
// What graphs leave their digits in.
inline int *number;

inline cudaGraph_t new_graph() {
    cudaGraph_t graph = nullptr;
    OK(TWIN(GraphCreate, &graph, 0));
    return graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph) {
    cudaGraphExec_t executable = nullptr;
    OK(TWIN(GraphInstantiateWithFlags, &executable, graph, 0));
    return executable;
}

// Launches it with the number at 0, and gives what that has become.
inline int run(cudaGraphExec_t executable) {
    *number = 0;
    OK(TWIN(GraphLaunch, executable, stream));
    OK(cudaStreamSynchronize(stream));
    return *number;
}

inline int run(cudaGraph_t graph) {
    cudaGraphExec_t executable = instantiate(graph);
    run(executable);
    OK(TWIN(GraphExecDestroy, executable));
    return *number;
}

template <class Work> cudaGraph_t capture(Work work) {
    cudaGraph_t graph = nullptr;
    OK(TWIN(StreamBeginCapture, stream, cudaStreamCaptureModeGlobal));
    work();
    OK(TWIN(StreamEndCapture, stream, &graph));
    return graph;
}

template <class Work> void capture_into(cudaGraph_t graph, Work work) {
    auto mode = cudaStreamCaptureModeGlobal;
    OK(TWIN(StreamBeginCaptureToGraph, stream, graph, nullptr, nullptr, 0, mode));
    work();
    OK(TWIN(StreamEndCapture, stream, &graph));
}

inline void append_digit(int digit) { append<<<1, 1, 0, stream>>>(number, digit); }

// A kernel node's parameters. The driver's have two more words, which may be zero.
struct Append {
    int digit;
    void *arguments[2] = {&number, &digit};
    cudaKernelNodeParams node = {function_of(append), 1, 1, 0, arguments};
    void *kernel = nullptr, *context = nullptr;

    explicit Append(int digit) : digit(digit) {}
};

inline cudaGraphNode_t add_digit(cudaGraph_t graph, int digit, cudaGraphNode_t after = nullptr) {
    cudaGraphNode_t node = nullptr;
    Append parameters(digit);
    OK(TWIN(GraphAddKernelNode, &node, graph, after ? &after : nullptr, !!after, &parameters.node));
    return node;
}

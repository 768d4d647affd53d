// Conditional nodes: kernels decide which parts of a graph run, and how often.
// nvcc: -lcuda
#include "graphs.h"

using Handle = cudaGraphConditionalHandle;
using Type = cudaGraphConditionalNodeType;

__global__ void choose(Handle handle, int *value) { cudaGraphSetConditional(handle, *value); }

__global__ void go_on_below(Handle handle, int *value, int limit) {
    cudaGraphSetConditional(handle, *value < limit);
}

Handle new_condition(cudaGraph_t graph, unsigned first = 0, unsigned flags = 0) {
    Handle handle = 0;
    CUcontext context = current_context();
    if (driver) OK(DRIVER(GraphConditionalHandleCreate, &handle, graph, context, first, flags));
    else OK(cudaGraphConditionalHandleCreate(&handle, graph, first, flags));
    return handle;
}

struct Conditional {
    cudaGraphNode_t node = nullptr;
    cudaGraph_t *bodies;

    // It comes after the graph's only node, if there is one.
    Conditional(cudaGraph_t graph, Handle handle, Type type, unsigned size) {
        cudaGraphNode_t after;
        size_t count = 1;
        OK(cudaGraphGetNodes(graph, &after, &count));
        cudaGraphNodeParams any = {cudaGraphNodeTypeConditional};
        any.conditional = {handle, type, size};
        if (driver) ((CUgraphNodeParams &)any).conditional.ctx = current_context();
        OK(TWIN(GraphAddNode, &node, graph, count ? &after : nullptr, nullptr, count, &any));
        bodies = any.conditional.phGraph_out;
    }
};

// Gives the digits for the values 0 to 3. Body n appends n + 1, and then the graph appends 9.
int digits_of(Type type, int size) {
    int *value = pinned(), digits = 0;
    cudaGraph_t graph = new_graph();
    Handle handle = new_condition(graph);
    capture_into(graph, [&] { choose<<<1, 1, 0, stream>>>(handle, value); });
    Conditional conditional(graph, handle, type, size);
    for (int n = 0; n < size; n++) add_digit(conditional.bodies[n], n + 1);
    add_digit(graph, 9, conditional.node);
    cudaGraphExec_t executable = instantiate(graph);
    for (*value = 0; *value < 4; ++*value) digits = digits * 100 + run(executable);
    return digits;
}

void a_value_selects_a_body() {
    CHECK_EQUAL(digits_of(cudaGraphCondTypeIf, 1), 9'19'19'19);
    CHECK_EQUAL(digits_of(cudaGraphCondTypeIf, 2), 29'19'19'19);
    CHECK_EQUAL(digits_of(cudaGraphCondTypeSwitch, 3), 19'29'39'09);
}

void a_loop_starts_from_its_default_at_each_launch() {
    cudaGraph_t graph = new_graph();
    Handle handle = new_condition(graph, 1, cudaGraphCondAssignDefault);
    cudaGraph_t body = Conditional(graph, handle, cudaGraphCondTypeWhile, 1).bodies[0];
    capture_into(body, [&] {
        append_digit(7), go_on_below<<<1, 1, 0, stream>>>(handle, number, 999);
    });
    cudaGraphExec_t executable = instantiate(graph);
    CHECK(run(executable) == 7777 && run(executable) == 7777);
}

void conditionals_nest() {
    cudaGraph_t graph = new_graph();
    Handle loop = new_condition(graph, 1, cudaGraphCondAssignDefault);
    cudaGraph_t body = Conditional(graph, loop, cudaGraphCondTypeWhile, 1).bodies[0];
    Handle early = new_condition(body);
    capture_into(body, [&] { go_on_below<<<1, 1, 0, stream>>>(early, number, 10); });
    Conditional inner(body, early, cudaGraphCondTypeIf, 2);
    add_digit(inner.bodies[0], 1);
    capture_into(inner.bodies[1], [&] {
        append_digit(2), go_on_below<<<1, 1, 0, stream>>>(loop, number, 9999);
    });
    CHECK_EQUAL(run(graph), 11222);
}

void a_condition_needs_its_node() {
    cudaGraph_t graph = new_graph();
    add_digit(graph, 1);
    new_condition(graph);
    cudaGraphExec_t executable;
    FAILS(TWIN(GraphInstantiateWithFlags, &executable, graph, 0), cudaErrorInvalidValue);
}

int main() {
    stream = new_stream(), number = pinned();
    FOR_BOTH_APIS {
        a_value_selects_a_body();
        a_loop_starts_from_its_default_at_each_launch();
        conditionals_nest();
        a_condition_needs_its_node();
    }
}

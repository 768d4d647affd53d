// The few words of CUDA that the twins use, with the meanings that HIP gives them, so that clang
// compiles the same source for an AMD GPU without a ROCm installation.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define INFINITY __builtin_inff()

extern "C" __device__ __attribute__((const)) unsigned long __ockl_get_local_id(unsigned),
    __ockl_get_group_id(unsigned), __ockl_get_local_size(unsigned), __ockl_get_num_groups(unsigned);
extern "C" __device__ __attribute__((const)) float __ocml_rsqrt_f32(float);

struct Triple {
    unsigned x, y, z;
};
#define TRIPLE(query) (Triple{unsigned(query(0)), unsigned(query(1)), unsigned(query(2))})
#define threadIdx TRIPLE(__ockl_get_local_id)
#define blockIdx TRIPLE(__ockl_get_group_id)
#define blockDim TRIPLE(__ockl_get_local_size)
#define gridDim TRIPLE(__ockl_get_num_groups)

typedef float float4 __attribute__((ext_vector_type(4)));

#define expf __builtin_expf
#define logf __builtin_logf
#define sqrtf __builtin_sqrtf
#define fabsf __builtin_fabsf
#define fmaxf __builtin_fmaxf
#define rsqrtf __ocml_rsqrt_f32
#define atomicAdd(to, n) __hip_atomic_fetch_add(to, n, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

__device__ inline void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// Modules and kernels, which Intel's OpenCL runtime compiles and runs.
#include <cstring>
#include <sstream>

#include "driver.h"

struct _ze_module_build_log_handle_t : Object {
  std::string text;
};

struct _ze_module_handle_t : Object {
  cl_program program;
  std::string flags;
  bool may_wait;

  bool has(const char *flag) const { return flags.find(flag) != flags.npos; }
};

struct _ze_kernel_handle_t : Object {
  ze_module_handle_t module;
  cl_kernel kernel;
  Shape group;
  size_t local_bytes;
  ze_kernel_indirect_access_flags_t access;
};

namespace {

using Log = ze_module_build_log_handle_t;
using Module = ze_module_handle_t;
using Kernel = ze_kernel_handle_t;

constexpr size_t MOST_GROUPS_PER_SUBSLICE = 16;
constexpr auto LARGE_REGISTER_FILE = "-ze-opt-large-register-file", SOFT_FP64 = "-ze-fp64-gen-emu";
constexpr auto LARGE_BUFFERS = "-ze-opt-greater-than-4GB-buffer-required";
// With what each means to OpenCL. A real driver ignores one that is misspelt.
const std::pair<std::string_view, const char *> FLAGS[] = {
    {"-ze-fp32-correctly-rounded-divide-sqrt", " -cl-fp32-correctly-rounded-divide-sqrt"},
    {"-ze-denorms-are-zero", " -cl-denorms-are-zero"},
    {LARGE_REGISTER_FILE, ""},
    {LARGE_BUFFERS, ""},
    {SOFT_FP64, ""},
};

std::string opencl_options(const std::string &flags) {
  std::string options = "-cl-std=CL3.0", flag;
  for (std::istringstream words(flags); words >> flag;) {
    const char *meaning = nullptr;
    for (auto [name, option] : FLAGS) meaning = name == flag ? option : meaning;
    require(meaning, "there is no such build flag");
    options += meaning;
  }
  return options;
}

// Gives what went wrong, if anything did.
std::string build_spirv(Module module, const ze_module_desc_t &wish) {
  module->flags = wish.pBuildFlags ? wish.pBuildFlags : "";
  note("build " + module->flags);
  if (quirk("bad-build")) return "error: the compiler gave up\n";
  bool has_fp64 = !quirk("no-fp64") && (!quirk("soft-fp64") || module->has(SOFT_FP64));
  auto words = (const uint32_t *)wish.pInputModule;
  std::vector<uint32_t> spirv(words, words + wish.inputSize / 4);
  Traits traits = examine(spirv);
  if (traits.uses_doubles && !has_fp64) return "error: Double type is not supported.\n";
  module->may_wait = traits.may_wait;
  module->program = clCreateProgramWithIL(processor.context, spirv.data(), wish.inputSize, nullptr);
  if (!clBuildProgram(module->program, 0, 0, opencl_options(module->flags).c_str(), 0, 0))
    return "";
  std::string log(1 << 20, '\0');
  clGetProgramBuildInfo(module->program, processor.device, CL_PROGRAM_BUILD_LOG, log.size(),
                        log.data(), nullptr);
  return std::string("error: OpenCL's build failed\n") + log.c_str();
}

// A native binary is the flags that it was built with, a NUL, `may_wait`, and OpenCL's binary.
bool load_native(Module module, const ze_module_desc_t &wish) {
  note("load");
  if (quirk("bad-binaries")) return false;
  module->flags = (const char *)wish.pInputModule;
  size_t head = module->flags.size() + 2, size = wish.inputSize - head;
  const uint8_t *binary = wish.pInputModule + head;
  module->may_wait = binary[-1];
  module->program =
      clCreateProgramWithBinary(processor.context, 1, &processor.device, &size, &binary, 0, 0);
  return !clBuildProgram(module->program, 0, 0, opencl_options(module->flags).c_str(), 0, 0);
}

ze_result_t ModuleGetNativeBinary(Module module, size_t *size, uint8_t *binary) {
  size_t head = live(module)->flags.size() + 2;
  clGetProgramInfo(module->program, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, nullptr);
  *size += head;
  if (!binary) return OK;
  binary = (uint8_t *)mempcpy(binary, module->flags.c_str(), head - 1);
  *binary++ = module->may_wait;
  clGetProgramInfo(module->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr);
  return OK;
}

ze_result_t ModuleCreate(ze_context_handle_t, ze_device_handle_t, const ze_module_desc_t *wish,
                         Module *result, Log *log) {
  auto module = new _ze_module_handle_t{};
  std::string text;
  ze_result_t error = OK;
  if (wish->format == ZE_MODULE_FORMAT_NATIVE)
    error = load_native(module, *wish) ? OK : ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  else if (quirk("silent-bad-build"))
    text = "error: backend compiler failed build.\n";
  else if (text = build_spirv(module, *wish); !text.empty())
    error = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  if (log) *log = new _ze_module_build_log_handle_t{{}, text};
  if (!error) *result = module;
  return error;
}

ze_result_t ModuleDestroy(Module module) {
  if (live(module)->program) clReleaseProgram(module->program);
  return module->destroy();
}

ze_result_t ModuleBuildLogGetString(Log log, size_t *size, char *text) {
  if (text) snprintf(text, *size, "%s", log->text.c_str());
  *size = live(log)->text.size() + 1;
  return OK;
}

ze_result_t KernelCreate(Module module, const ze_kernel_desc_t *wish, Kernel *result) {
  require(live(module)->program, "a module was used whose log says that its build failed");
  cl_kernel kernel = clCreateKernel(module->program, wish->pKernelName, nullptr);
  if (!kernel) return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
  module->users++;
  *result = new _ze_kernel_handle_t{{}, module, kernel};
  return OK;
}

ze_result_t KernelDestroy(Kernel kernel) {
  clReleaseKernel(live(kernel)->kernel);
  kernel->module->users--;
  return kernel->destroy();
}

// Unless a module asks for a width, this compiler chooses the narrowest.
uint32_t width_of(Kernel kernel) {
  size_t required = 0;
  clGetKernelSubGroupInfo(kernel->kernel, processor.device, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL,
                          0, nullptr, sizeof required, &required, nullptr);
  return required ? required : 16;
}

uint32_t most_sub_groups(Kernel kernel) {
  constexpr uint32_t THREADS = EUS_PER_SUBSLICE * THREADS_PER_EU;
  return kernel->module->has(LARGE_REGISTER_FILE) ? THREADS / 2 : THREADS;
}

ze_result_t KernelGetProperties(Kernel kernel, ze_kernel_properties_t *properties) {
  properties->maxSubgroupSize = width_of(live(kernel));
  properties->maxNumSubgroups = most_sub_groups(kernel);
  properties->spillMemSize =
      quirk("spills") && !kernel->module->has(LARGE_REGISTER_FILE) ? 4096 : 0;
  return OK;
}

ze_result_t KernelSetGroupSize(Kernel kernel, uint32_t x, uint32_t y, uint32_t z) {
  Alone alone(kernel);
  if (uint64_t(x) * y * z > width_of(kernel) * most_sub_groups(kernel))
    return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  kernel->group = {x, y, z};
  return OK;
}

ze_result_t KernelSetArgumentValue(Kernel kernel, uint32_t index, size_t size, const void *value) {
  Alone alone(kernel);
  if (value && size > ARGUMENT_BYTES) return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
  if (!value) kernel->local_bytes = size;
  cl_int error = clSetKernelArg(kernel->kernel, index, size, value);
  return error ? ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE : OK;
}

ze_result_t KernelSetIndirectAccess(Kernel kernel, ze_kernel_indirect_access_flags_t flags) {
  Alone alone(kernel);
  kernel->access = flags;
  return OK;
}

uint32_t resident_groups(Kernel kernel) {
  require(kernel->group[0], "a kernel has no group size");
  size_t warps = (kernel->group[0] * kernel->group[1] * kernel->group[2] + 31) / 32;
  return SUBSLICES * std::min({most_sub_groups(kernel) / warps, MOST_GROUPS_PER_SUBSLICE,
                               LOCAL_MEMORY_BYTES / std::max<size_t>(kernel->local_bytes, 1)});
}

ze_result_t KernelSuggestMaxCooperativeGroupCount(Kernel kernel, uint32_t *count) {
  Alone alone(kernel);
  *count = resident_groups(kernel);
  return OK;
}

}  // namespace

ze_result_t prepare_launch(Kernel kernel, const ze_group_count_t &count, bool cooperative,
                           Work &work) {
  Alone alone(kernel);
  constexpr uint32_t ALL_MEMORY = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                                  ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                  ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
  require(kernel->access == ALL_MEMORY, "a kernel may follow a pointer to memory that is evicted");
  require(kernel->module->has(LARGE_BUFFERS), "a kernel's offsets would wrap at 4 GB");
  if (kernel->local_bytes > LOCAL_MEMORY_BYTES) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  Shape group = kernel->group, grid = {count.groupCountX, count.groupCountY, count.groupCountZ};
  size_t resident = resident_groups(kernel);
  if (cooperative && grid[0] * grid[1] * grid[2] > resident)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  note("launch " + std::to_string(group[0] * group[1] * group[2]) + " " + kernel->module->flags);

  work = [=, launch = clCloneKernel(kernel->kernel, nullptr)](cl_command_queue queue) {
    if (kernel->module->may_wait)
      run_in_order(launch, grid, group, resident);
    else
      run_together(queue, launch, grid, group);
    if (quirk("hangs")) lost = true;
    clReleaseKernel(launch);
  };
  return OK;
}

TABLE(Module, ze_module_dditable_t) {
  table->pfnCreate = ModuleCreate;
  table->pfnDestroy = ModuleDestroy;
  table->pfnGetNativeBinary = ModuleGetNativeBinary;
  return OK;
}

TABLE(ModuleBuildLog, ze_module_build_log_dditable_t) {
  table->pfnDestroy = [](Log log) { return live(log)->destroy(); };
  table->pfnGetString = ModuleBuildLogGetString;
  return OK;
}

TABLE(Kernel, ze_kernel_dditable_t) {
  table->pfnCreate = KernelCreate;
  table->pfnDestroy = KernelDestroy;
  table->pfnGetProperties = KernelGetProperties;
  table->pfnSetGroupSize = KernelSetGroupSize;
  table->pfnSetArgumentValue = KernelSetArgumentValue;
  table->pfnSetIndirectAccess = KernelSetIndirectAccess;
  table->pfnSuggestMaxCooperativeGroupCount = KernelSuggestMaxCooperativeGroupCount;
  return OK;
}

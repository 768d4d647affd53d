"""The files by which the kernel driver describes the machine: a CPU node, then each GPU's."""

from typing import NamedTuple

MEMORY_BYTES = 2 << 30
FAMILIES = {"gfx1100": 145, "gfx1201": 152, "gfx942": 141}
"""As libdrm numbers them."""

_MODELS = {
    "gfx1100": {"gfx_target_version": 110000, "device_id": 0x744C},
    "gfx1201": {"gfx_target_version": 120001, "device_id": 0x7550},
    "gfx942": {"gfx_target_version": 90402, "device_id": 0x74A1},
}
_RDNA = {"wave_front_size": 32, "simd_per_cu": 2, "simd_count": 8, "max_waves_per_simd": 16}
_CDNA = {
    "hive_id": 1,
    "wave_front_size": 64,
    "simd_per_cu": 4,
    "simd_count": 16,
    "max_waves_per_simd": 8,
}
_AQL_DOORBELLS, _SHARED_VIRTUAL_MEMORY = 2 << 12, 1 << 27
_COMMON = {
    "vendor_id": 0x1002,
    "capability": _AQL_DOORBELLS | _SHARED_VIRTUAL_MEMORY,
    "fw_version": 2000,
    "max_engine_clk_fcompute": 1000,
    "array_count": 2,
    "simd_arrays_per_engine": 2,
    "cu_per_simd_array": 2,
    "num_xcc": 1,
    "lds_size_in_kb": 64,
    "max_slots_scratch_cu": 32,
    "num_gws": 64,
    "num_cp_queues": 8,
    "num_sdma_engines": 2,
    "num_sdma_queues_per_engine": 6,
    "mem_banks_count": 1,
    "caches_count": 1,
}
_SYSTEM_MEMORY, _PRIVATE_VIDEO_MEMORY = 0, 2
_PCI_EXPRESS, _XGMI = 2, 11


class Gpu(NamedTuple):
    target: str
    index: int

    @property
    def identifier(self):
        return 1000 + self.index


def write(root, gpus):
    def put(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        pairs = content.items() if isinstance(content, dict) else [(content,)]
        path.write_text("".join(" ".join(map(str, pair)) + "\n" for pair in pairs))

    folder = root / "sys/devices/virtual/kfd/kfd/topology"
    put(folder / "generation_id", 1)
    put(folder / "system_properties", {"platform_oem": 0, "platform_id": 0, "platform_rev": 0})
    for node, files in enumerate([_cpu_node(), *(_gpu_node(gpu, gpus) for gpu in gpus)]):
        for name, content in files.items():
            put(folder / f"nodes/{node}/{name}", content)

    # The runtime maps these files to get doorbells and system memory, and zeros serve for both.
    (root / "dev/dri").mkdir(parents=True)
    for name in ["kfd", *(f"dri/renderD{128 + gpu.index}" for gpu in gpus)]:
        (root / "dev" / name).symlink_to("/dev/zero")


def _cpu_node():
    """It has no link to the GPUs, which tells the runtime that it cannot map their memory."""
    return {
        "gpu_id": 0,
        "properties": {"cpu_cores_count": 1, "mem_banks_count": 1},
        "mem_banks/0/properties": _memory(_SYSTEM_MEMORY, 8 << 30),
    }


def _gpu_node(gpu, gpus):
    """Data-centre GPUs are linked to each other, and so are peers."""
    place = {
        "location_id": 3 + gpu.index << 8,
        "drm_render_minor": 128 + gpu.index,
        "unique_id": 0xE0000000 + gpu.index,
    }
    family = _CDNA if gpu.target.startswith("gfx9") else _RDNA
    links = [_link(_PCI_EXPRESS, 1 + gpu.index, 0)]
    if family is _CDNA:
        links += [_link(_XGMI, 1 + gpu.index, 1 + other.index) for other in gpus if other != gpu]
    place["io_links_count"] = len(links)
    return {
        "gpu_id": gpu.identifier,
        "properties": _COMMON | family | _MODELS[gpu.target] | place,
        "mem_banks/0/properties": _memory(_PRIVATE_VIDEO_MEMORY, MEMORY_BYTES),
        "caches/0/properties": {"level": 2, "size": 4096, "cache_line_size": 128, "type": 9},
        **{f"io_links/{index}/properties": link for index, link in enumerate(links)},
    }


def _memory(kind, size):
    return {"heap_type": kind, "size_in_bytes": size, "width": 256, "mem_clk_max": 1000}


def _link(kind, start, end):
    return {"type": kind, "node_from": start, "node_to": end, "weight": 20, "flags": 1}

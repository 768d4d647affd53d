"""The functions that libcuda exports. The package's docstring has the notation."""

FUNCTIONS = """
cuArray3DCreate                         2.0..
cuArray3DCreate_v2                      3.2..
cuArray3DGetDescriptor                  2.0..
cuArray3DGetDescriptor_v2               3.2..
cuArrayCreate                           2.0..
cuArrayCreate_v2                        3.2..
cuArrayDestroy                          2.0..
cuArrayGetDescriptor                    2.0..
cuArrayGetDescriptor_v2                 3.2..
cuArrayGetMemoryRequirements            11.6..
cuArrayGetPlane                         11.2..
cuArrayGetSparseProperties              11.1..
cuCheckpointOperationComplete           13.4..
cuCheckpointProcessCheckpoint           12.8..
cuCheckpointProcessGetRestoreThreadId   12.8..
cuCheckpointProcessGetState             12.8..
cuCheckpointProcessLock                 12.8..
cuCheckpointProcessRestore              12.8..
cuCheckpointProcessUnlock               12.8..
cuCoredumpDeregisterCompleteCallback    13.2..
cuCoredumpDeregisterStartCallback       13.2..
cuCoredumpGetAttribute                  12.1..
cuCoredumpGetAttributeGlobal            12.1..
cuCoredumpRegisterCompleteCallback      13.2..
cuCoredumpRegisterStartCallback         13.2..
cuCoredumpSetAttribute                  12.1..
cuCoredumpSetAttributeGlobal            12.1..
cuCtxAttach                             2.0..
cuCtxCreate                             2.0..
cuCtxCreate_v2                          3.2..
cuCtxCreate_v3                          11.4..
cuCtxCreate_v4                          12.5..
cuCtxDestroy                            2.0..
cuCtxDestroy_v2                         4.0..
cuCtxDetach                             2.0..
cuCtxDisablePeerAccess                  4.0..
cuCtxEnablePeerAccess                   4.0..
cuCtxFromGreenCtx                       12.4..
cuCtxGetApiVersion                      3.2..
cuCtxGetCacheConfig                     3.2..
cuCtxGetCurrent                         4.0..
cuCtxGetDevResource                     12.4..
cuCtxGetDevice                          2.0..
cuCtxGetDevice_v2                       13.0..
cuCtxGetExecAffinity                    11.4..
cuCtxGetFlags                           7.0..
cuCtxGetId                              12.0..
cuCtxGetLimit                           3.1..
cuCtxGetSharedMemConfig                 4.2..
cuCtxGetStreamPriorityRange             5.5..
cuCtxPopCurrent                         2.0..
cuCtxPopCurrent_v2                      4.0..
cuCtxPushCurrent                        2.0..
cuCtxPushCurrent_v2                     4.0..
cuCtxRecordEvent                        12.5..
cuCtxResetPersistingL2Cache             11.0..
cuCtxSetCacheConfig                     3.2..
cuCtxSetCurrent                         4.0..
cuCtxSetFlags                           12.1..
cuCtxSetLimit                           3.1..
cuCtxSetSharedMemConfig                 4.2..
cuCtxSynchronize                        2.0..
cuCtxSynchronize_v2                     13.0..
cuCtxWaitEvent                          12.5..
cuDestroyExternalMemory                 10.0..
cuDestroyExternalSemaphore              10.0..
cuDevResourceGenerateDesc               12.4..
cuDevSmResourceSplit                    13.1..
cuDevSmResourceSplitByCount             12.4..
cuDeviceCanAccessPeer                   4.0..
cuDeviceComputeCapability               2.0..
cuDeviceGet                             2.0..
cuDeviceGetAttribute                    2.0..
cuDeviceGetByPCIBusId                   4.1..
cuDeviceGetCliqueCount                  13.4..
cuDeviceGetCliqueInfo                   13.4..
cuDeviceGetCount                        2.0..
cuDeviceGetDefaultMemPool               11.2..
cuDeviceGetDevResource                  12.4..
cuDeviceGetExecAffinitySupport          11.4..
cuDeviceGetFabricClusterUuid            13.4..
cuDeviceGetGraphMemAttribute            11.4..
cuDeviceGetHostAtomicCapabilities       13.0..
cuDeviceGetLuid                         10.0..
cuDeviceGetMemPool                      11.2..
cuDeviceGetName                         2.0..
cuDeviceGetNvSciSyncAttributes          10.2..
cuDeviceGetP2PAtomicCapabilities        13.0..
cuDeviceGetP2PAttribute                 8.0..
cuDeviceGetPCIBusId                     4.1..
cuDeviceGetProperties                   2.0..
cuDeviceGetTexture1DLinearMaxWidth      11.1..
cuDeviceGetUuid                         9.2..
cuDeviceGetUuid_v2                      11.4..
cuDeviceGraphMemTrim                    11.4..
cuDevicePrimaryCtxGetState              7.0..
cuDevicePrimaryCtxRelease               7.0..
cuDevicePrimaryCtxRelease_v2            11.0..
cuDevicePrimaryCtxReset                 7.0..
cuDevicePrimaryCtxReset_v2              11.0..
cuDevicePrimaryCtxRetain                7.0..
cuDevicePrimaryCtxSetFlags              7.0..
cuDevicePrimaryCtxSetFlags_v2           11.0..
cuDeviceRegisterAsyncNotification       12.4..
cuDeviceSetGraphMemAttribute            11.4..
cuDeviceSetMemPool                      11.2..
cuDeviceTotalMem                        2.0..
cuDeviceTotalMem_v2                     3.2..
cuDeviceUnregisterAsyncNotification     12.4..
cuDriverGetVersion                      2.2..
cuEGLStreamConsumerAcquireFrame         7.0..
cuEGLStreamConsumerConnect              7.0..
cuEGLStreamConsumerConnectWithFlags     8.0..
cuEGLStreamConsumerDisconnect           7.0..
cuEGLStreamConsumerReleaseFrame         7.0..
cuEGLStreamProducerConnect              7.0..
cuEGLStreamProducerDisconnect           7.0..
cuEGLStreamProducerPresentFrame         7.0..
cuEGLStreamProducerReturnFrame          7.0..
cuEventCreate                           2.0..
cuEventCreateFromEGLSync                9.0..
cuEventDestroy                          2.0..
cuEventDestroy_v2                       4.0..
cuEventElapsedTime                      2.0..
cuEventElapsedTime_v2                   12.8..
cuEventQuery                            2.0..
cuEventRecord                           2.0..      ptsz
cuEventRecordWithFlags                  11.1..     ptsz
cuEventSynchronize                      2.0..
cuExternalMemoryGetMappedBuffer         10.0..
cuExternalMemoryGetMappedMipmappedArray 10.0..
cuFabricCpyBatchAsync                   13.5..     ptsz
cuFlushGPUDirectRDMAWrites              11.3..
cuFuncGetAttribute                      2.2..
cuFuncGetModule                         11.0..
cuFuncGetName                           12.3..
cuFuncGetParamCount                     13.2..
cuFuncGetParamInfo                      12.4..
cuFuncIsLoaded                          12.4..
cuFuncLoad                              12.4..
cuFuncSetAttribute                      9.0..
cuFuncSetBlockShape                     2.0..
cuFuncSetCacheConfig                    3.0..
cuFuncSetSharedMemConfig                4.2..
cuFuncSetSharedSize                     2.0..
cuGLCtxCreate                           2.0..
cuGLCtxCreate_v2                        3.2..
cuGLGetDevices                          4.1..
cuGLGetDevices_v2                       6.5..
cuGLInit                                2.0..
cuGLMapBufferObject                     2.0..
cuGLMapBufferObject_v2                  3.2..      ptds
cuGLMapBufferObjectAsync                2.3..
cuGLMapBufferObjectAsync_v2             3.2..      ptsz
cuGLRegisterBufferObject                2.0..
cuGLSetBufferObjectMapFlags             2.3..
cuGLUnmapBufferObject                   2.0..
cuGLUnmapBufferObjectAsync              2.3..
cuGLUnregisterBufferObject              2.0..
cuGetErrorName                          6.0..
cuGetErrorString                        6.0..
cuGetExportTable                        3.0..
cuGetProcAddress                        11.3..
cuGetProcAddress_v2                     12.0..
cuGraphAddBatchMemOpNode                11.7..
cuGraphAddChildGraphNode                10.0..
cuGraphAddDependencies                  10.0..
cuGraphAddDependencies_v2               12.3..
cuGraphAddEmptyNode                     10.0..
cuGraphAddEventRecordNode               11.1..
cuGraphAddEventWaitNode                 11.1..
cuGraphAddExternalSemaphoresSignalNode  11.2..
cuGraphAddExternalSemaphoresWaitNode    11.2..
cuGraphAddHostNode                      10.0..
cuGraphAddKernelNode                    10.0..
cuGraphAddKernelNode_v2                 12.0..
cuGraphAddMemAllocNode                  11.4..
cuGraphAddMemFreeNode                   11.4..
cuGraphAddMemcpyNode                    10.0..
cuGraphAddMemsetNode                    10.0..
cuGraphAddNode                          12.2..
cuGraphAddNode_v2                       12.3..
cuGraphAddNode_v3                       13.4..
cuGraphBatchMemOpNodeGetParams          11.7..
cuGraphBatchMemOpNodeSetParams          11.7..
cuGraphChildGraphNodeGetGraph           10.0..
cuGraphClone                            10.0..
cuGraphConditionalHandleCreate          12.3..
cuGraphCreate                           10.0..
cuGraphDebugDotPrint                    11.3..
cuGraphDestroy                          10.0..
cuGraphDestroyNode                      10.0..
cuGraphEventRecordNodeGetEvent          11.1..
cuGraphEventRecordNodeSetEvent          11.1..
cuGraphEventWaitNodeGetEvent            11.1..
cuGraphEventWaitNodeSetEvent            11.1..
cuGraphExecBatchMemOpNodeSetParams      11.7..
cuGraphExecChildGraphNodeSetParams      11.1..
cuGraphExecDestroy                      10.0..
cuGraphExecEventRecordNodeSetEvent      11.1..
cuGraphExecEventWaitNodeSetEvent        11.1..
cuGraphExecExternalSemaphoresSignalNodeSetParams 11.2..
cuGraphExecExternalSemaphoresWaitNodeSetParams 11.2..
cuGraphExecGetFlags                     12.0..
cuGraphExecGetId                        13.1..
cuGraphExecHostNodeSetParams            10.2..
cuGraphExecKernelNodeSetParams          10.1..
cuGraphExecKernelNodeSetParams_v2       12.0..
cuGraphExecMemcpyNodeSetParams          10.2..
cuGraphExecMemsetNodeSetParams          10.2..
cuGraphExecNodeSetParams                12.2..
cuGraphExecUpdate                       10.2..
cuGraphExecUpdate_v2                    12.0..
cuGraphExternalSemaphoresSignalNodeGetParams 11.2..
cuGraphExternalSemaphoresSignalNodeSetParams 11.2..
cuGraphExternalSemaphoresWaitNodeGetParams 11.2..
cuGraphExternalSemaphoresWaitNodeSetParams 11.2..
cuGraphGetEdges                         10.0..
cuGraphGetEdges_v2                      12.3..
cuGraphGetId                            13.1..
cuGraphGetNodes                         10.0..
cuGraphGetRootNodes                     10.0..
cuGraphHostNodeGetParams                10.0..
cuGraphHostNodeSetParams                10.0..
cuGraphInstantiate                      10.0..
cuGraphInstantiate_v2                   11.0..
cuGraphInstantiateWithFlags             11.4..
cuGraphInstantiateWithParams            12.0..     ptsz
cuGraphKernelNodeCopyAttributes         11.0..
cuGraphKernelNodeGetAttribute           11.0..
cuGraphKernelNodeGetParams              10.0..
cuGraphKernelNodeGetParams_v2           12.0..
cuGraphKernelNodeSetAttribute           11.0..
cuGraphKernelNodeSetParams              10.0..
cuGraphKernelNodeSetParams_v2           12.0..
cuGraphLaunch                           10.0..     ptsz
cuGraphMemAllocNodeGetParams            11.4..
cuGraphMemFreeNodeGetParams             11.4..
cuGraphMemcpyNodeGetParams              10.0..
cuGraphMemcpyNodeSetParams              10.0..
cuGraphMemsetNodeGetParams              10.0..
cuGraphMemsetNodeSetParams              10.0..
cuGraphNodeFindInClone                  10.0..
cuGraphNodeGetContainingGraph           13.1..
cuGraphNodeGetDependencies              10.0..
cuGraphNodeGetDependencies_v2           12.3..
cuGraphNodeGetDependentNodes            10.0..
cuGraphNodeGetDependentNodes_v2         12.3..
cuGraphNodeGetEnabled                   11.6..
cuGraphNodeGetLocalId                   13.1..
cuGraphNodeGetParams                    13.2..
cuGraphNodeGetToolsId                   13.1..
cuGraphNodeGetType                      10.0..
cuGraphNodeSetEnabled                   11.6..
cuGraphNodeSetParams                    12.2..
cuGraphNodeSetParams_v2                 13.4..
cuGraphReleaseUserObject                11.3..
cuGraphRemoveDependencies               10.0..
cuGraphRemoveDependencies_v2            12.3..
cuGraphRetainUserObject                 11.3..
cuGraphUpload                           11.1..     ptsz
cuGraphicsEGLRegisterImage              7.0..
cuGraphicsGLRegisterBuffer              3.0..
cuGraphicsGLRegisterImage               3.0..
cuGraphicsMapResources                  3.0..      ptsz
cuGraphicsResourceGetMappedEglFrame     7.0..
cuGraphicsResourceGetMappedMipmappedArray 5.0..
cuGraphicsResourceGetMappedPointer      3.0..
cuGraphicsResourceGetMappedPointer_v2   3.2..
cuGraphicsResourceSetMapFlags           3.0..
cuGraphicsResourceSetMapFlags_v2        6.5..
cuGraphicsSubResourceGetMappedArray     3.0..
cuGraphicsUnmapResources                3.0..      ptsz
cuGraphicsUnregisterResource            3.0..
cuGraphicsVDPAURegisterOutputSurface    3.1..
cuGraphicsVDPAURegisterVideoSurface     3.1..
cuGreenCtxCreate                        12.4..
cuGreenCtxDestroy                       12.4..
cuGreenCtxGetDevResource                12.4..
cuGreenCtxGetId                         12.9..
cuGreenCtxRecordEvent                   12.4..
cuGreenCtxStreamCreate                  12.5..
cuGreenCtxWaitEvent                     12.4..
cuImportExternalMemory                  10.0..
cuImportExternalSemaphore               10.0..
cuInit                                  2.0..
cuIpcCloseMemHandle                     4.1..
cuIpcGetEventHandle                     4.1..
cuIpcGetMemHandle                       4.1..
cuIpcOpenEventHandle                    4.1..
cuIpcOpenMemHandle                      4.1..
cuIpcOpenMemHandle_v2                   11.0..
cuKernelGetAttribute                    12.0..
cuKernelGetFunction                     12.0..
cuKernelGetLibrary                      12.5..
cuKernelGetName                         12.3..
cuKernelGetParamCount                   13.2..
cuKernelGetParamInfo                    12.4..
cuKernelSetAttribute                    12.0..
cuKernelSetCacheConfig                  12.0..
cuLaunch                                2.0..
cuLaunchCooperativeKernel               9.0..      ptsz
cuLaunchCooperativeKernelMultiDevice    9.0..
cuLaunchGrid                            2.0..
cuLaunchGridAsync                       2.0..
cuLaunchHostFunc                        10.0..     ptsz
cuLaunchHostFunc_v2                     13.1..     ptsz
cuLaunchKernel                          4.0..      ptsz
cuLaunchKernelEx                        11.6..     ptsz
cuLibraryEnumerateKernels               12.4..
cuLibraryGetGlobal                      12.0..
cuLibraryGetKernel                      12.0..
cuLibraryGetKernelCount                 12.4..
cuLibraryGetManaged                     12.0..
cuLibraryGetModule                      12.0..
cuLibraryGetUnifiedFunction             12.0..
cuLibraryLoadData                       12.0..
cuLibraryLoadFromFile                   12.0..
cuLibraryUnload                         12.0..
cuLinkAddData                           5.5..
cuLinkAddData_v2                        6.5..
cuLinkAddFile                           5.5..
cuLinkAddFile_v2                        6.5..
cuLinkComplete                          5.5..
cuLinkCreate                            5.5..
cuLinkCreate_v2                         6.5..
cuLinkDestroy                           5.5..
cuLogicalEndpointAddDevice              13.3..
cuLogicalEndpointBindAddr               13.3..
cuLogicalEndpointBindMem                13.3..
cuLogicalEndpointCreate                 13.3..
cuLogicalEndpointDestroy                13.3..
cuLogicalEndpointExport                 13.3..
cuLogicalEndpointGetLimits              13.3..
cuLogicalEndpointIdRelease              13.3..
cuLogicalEndpointIdReserve              13.3..
cuLogicalEndpointImport                 13.3..
cuLogicalEndpointQuery                  13.3..
cuLogicalEndpointUnbind                 13.3..
cuLogsCurrent                           12.9..
cuLogsDumpToFile                        12.9..
cuLogsDumpToMemory                      12.9..
cuLogsRegisterCallback                  12.9..
cuLogsUnregisterCallback                12.9..
cuMemAddressFree                        10.2..
cuMemAddressReserve                     10.2..
cuMemAdvise                             8.0..
cuMemAdvise_v2                          12.2..
cuMemAlloc                              2.0..
cuMemAlloc_v2                           3.2..
cuMemAllocAsync                         11.2..     ptsz
cuMemAllocFromPoolAsync                 11.2..     ptsz
cuMemAllocHost                          2.0..
cuMemAllocHost_v2                       3.2..
cuMemAllocManaged                       6.0..
cuMemAllocPitch                         2.0..
cuMemAllocPitch_v2                      3.2..
cuMemBatchDecompressAsync               12.6..     ptsz
cuMemCreate                             10.2..
cuMemDiscardAndPrefetchBatchAsync       13.0..     ptsz
cuMemDiscardBatchAsync                  13.0..     ptsz
cuMemExportToShareableHandle            10.2..
cuMemFree                               2.0..
cuMemFree_v2                            3.2..
cuMemFreeAsync                          11.2..     ptsz
cuMemFreeHost                           2.0..
cuMemGetAccess                          10.2..
cuMemGetAddressRange                    2.0..
cuMemGetAddressRange_v2                 3.2..
cuMemGetAllocationGranularity           10.2..
cuMemGetAllocationPropertiesFromHandle  10.2..
cuMemGetDefaultMemPool                  13.0..
cuMemGetHandleForAddressRange           11.7..
cuMemGetInfo                            2.0..
cuMemGetInfo_v2                         3.2..
cuMemGetLocationInfo                    13.4..
cuMemGetMemPool                         13.0..
cuMemHostAlloc                          2.2..
cuMemHostGetDevicePointer               2.2..
cuMemHostGetDevicePointer_v2            3.2..
cuMemHostGetFlags                       2.3..
cuMemHostRegister                       4.0..
cuMemHostRegister_v2                    6.5..
cuMemHostUnregister                     4.0..
cuMemImportFromShareableHandle          10.2..
cuMemMap                                10.2..
cuMemMapArrayAsync                      11.1..     ptsz
cuMemPoolCreate                         11.2..
cuMemPoolDestroy                        11.2..
cuMemPoolExportPointer                  11.2..
cuMemPoolExportToShareableHandle        11.2..
cuMemPoolGetAccess                      11.2..
cuMemPoolGetAttribute                   11.2..
cuMemPoolImportFromShareableHandle      11.2..
cuMemPoolImportPointer                  11.2..
cuMemPoolSetAccess                      11.2..
cuMemPoolSetAttribute                   11.2..
cuMemPoolTrimTo                         11.2..
cuMemPrefetchAsync                      8.0..      ptsz
cuMemPrefetchAsync_v2                   12.2..     ptsz
cuMemPrefetchBatchAsync                 13.0..     ptsz
cuMemRangeGetAttribute                  8.0..
cuMemRangeGetAttributes                 8.0..
cuMemRelease                            10.2..
cuMemRetainAllocationHandle             11.0..
cuMemSetAccess                          10.2..
cuMemSetMemPool                         13.0..
cuMemUnmap                              10.2..
cuMemcpy                                4.0..      ptds
cuMemcpy2D                              2.0..
cuMemcpy2D_v2                           3.2..      ptds
cuMemcpy2DAsync                         2.0..
cuMemcpy2DAsync_v2                      3.2..      ptsz
cuMemcpy2DUnaligned                     2.0..
cuMemcpy2DUnaligned_v2                  3.2..      ptds
cuMemcpy3D                              2.0..
cuMemcpy3D_v2                           3.2..      ptds
cuMemcpy3DAsync                         2.0..
cuMemcpy3DAsync_v2                      3.2..      ptsz
cuMemcpy3DBatchAsync                    12.8..     ptsz
cuMemcpy3DBatchAsync_v2                 13.0..     ptsz
cuMemcpy3DPeer                          4.0..      ptds
cuMemcpy3DPeerAsync                     4.0..      ptsz
cuMemcpy3DWithAttributesAsync           13.2..     ptsz
cuMemcpyAsync                           4.0..      ptsz
cuMemcpyAtoA                            2.0..
cuMemcpyAtoA_v2                         3.2..      ptds
cuMemcpyAtoD                            2.0..
cuMemcpyAtoD_v2                         3.2..      ptds
cuMemcpyAtoH                            2.0..
cuMemcpyAtoH_v2                         3.2..      ptds
cuMemcpyAtoHAsync                       2.0..
cuMemcpyAtoHAsync_v2                    3.2..      ptsz
cuMemcpyBatchAsync                      12.8..     ptsz
cuMemcpyBatchAsync_v2                   13.0..     ptsz
cuMemcpyDtoA                            2.0..
cuMemcpyDtoA_v2                         3.2..      ptds
cuMemcpyDtoD                            2.0..
cuMemcpyDtoD_v2                         3.2..      ptds
cuMemcpyDtoDAsync                       3.0..
cuMemcpyDtoDAsync_v2                    3.2..      ptsz
cuMemcpyDtoH                            2.0..
cuMemcpyDtoH_v2                         3.2..      ptds
cuMemcpyDtoHAsync                       2.0..
cuMemcpyDtoHAsync_v2                    3.2..      ptsz
cuMemcpyHtoA                            2.0..
cuMemcpyHtoA_v2                         3.2..      ptds
cuMemcpyHtoAAsync                       2.0..
cuMemcpyHtoAAsync_v2                    3.2..      ptsz
cuMemcpyHtoD                            2.0..
cuMemcpyHtoD_v2                         3.2..      ptds
cuMemcpyHtoDAsync                       2.0..
cuMemcpyHtoDAsync_v2                    3.2..      ptsz
cuMemcpyPeer                            4.0..      ptds
cuMemcpyPeerAsync                       4.0..      ptsz
cuMemcpyWithAttributesAsync             13.2..     ptsz
cuMemsetD16                             2.0..
cuMemsetD16_v2                          3.2..      ptds
cuMemsetD16Async                        3.2..      ptsz
cuMemsetD2D16                           2.0..
cuMemsetD2D16_v2                        3.2..      ptds
cuMemsetD2D16Async                      3.2..      ptsz
cuMemsetD2D32                           2.0..
cuMemsetD2D32_v2                        3.2..      ptds
cuMemsetD2D32Async                      3.2..      ptsz
cuMemsetD2D8                            2.0..
cuMemsetD2D8_v2                         3.2..      ptds
cuMemsetD2D8Async                       3.2..      ptsz
cuMemsetD32                             2.0..
cuMemsetD32_v2                          3.2..      ptds
cuMemsetD32Async                        3.2..      ptsz
cuMemsetD8                              2.0..
cuMemsetD8_v2                           3.2..      ptds
cuMemsetD8Async                         3.2..      ptsz
cuMipmappedArrayCreate                  5.0..
cuMipmappedArrayDestroy                 5.0..
cuMipmappedArrayGetLevel                5.0..
cuMipmappedArrayGetMemoryRequirements   11.6..
cuMipmappedArrayGetSparseProperties     11.1..
cuModuleEnumerateFunctions              12.4..
cuModuleGetFunction                     2.0..
cuModuleGetFunctionCount                12.4..
cuModuleGetGlobal                       2.0..
cuModuleGetGlobal_v2                    3.2..
cuModuleGetLoadingMode                  11.7..
cuModuleGetSurfRef                      3.0..
cuModuleGetTexRef                       2.0..
cuModuleLoad                            2.0..
cuModuleLoadData                        2.0..
cuModuleLoadDataEx                      2.1..
cuModuleLoadFatBinary                   2.0..
cuModuleUnload                          2.0..
cuMulticastAddDevice                    12.1..
cuMulticastBindAddr                     12.1..
cuMulticastBindAddr_v2                  13.1..
cuMulticastBindMem                      12.1..
cuMulticastBindMem_v2                   13.1..
cuMulticastCreate                       12.1..
cuMulticastGetGranularity               12.1..
cuMulticastUnbind                       12.1..
cuOccupancyAvailableDynamicSMemPerBlock 10.2..
cuOccupancyMaxActiveBlocksPerMultiprocessor 6.5..
cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags 7.0..
cuOccupancyMaxActiveClusters            11.7..
cuOccupancyMaxPotentialBlockSize        6.5..
cuOccupancyMaxPotentialBlockSizeWithFlags 7.0..
cuOccupancyMaxPotentialClusterSize      11.7..
cuParamSetSize                          2.0..
cuParamSetTexRef                        2.0..
cuParamSetf                             2.0..
cuParamSeti                             2.0..
cuParamSetv                             2.0..
cuPointerGetAttribute                   4.0..
cuPointerGetAttributes                  7.0..
cuPointerSetAttribute                   6.0..
cuProfilerInitialize                    4.0..
cuProfilerStart                         4.0..
cuProfilerStop                          4.0..
cuSignalExternalSemaphoresAsync         10.0..     ptsz
cuStreamAddCallback                     5.0..      ptsz
cuStreamAttachMemAsync                  6.0..      ptsz
cuStreamBatchMemOp                      8.0..      ptsz
cuStreamBatchMemOp_v2                   11.7..     ptsz
cuStreamBeginCapture                    10.0..     ptsz
cuStreamBeginCapture_v2                 10.1..     ptsz
cuStreamBeginCaptureToCig               13.1..     ptsz
cuStreamBeginCaptureToGraph             12.3..     ptsz
cuStreamBeginRecaptureToGraph           13.3..     ptsz
cuStreamCopyAttributes                  11.0..     ptsz
cuStreamCreate                          2.0..
cuStreamCreateWithPriority              5.5..
cuStreamDestroy                         2.0..
cuStreamDestroy_v2                      4.0..
cuStreamEndCapture                      10.0..     ptsz
cuStreamEndCaptureToCig                 13.1..     ptsz
cuStreamGetAttribute                    11.0..     ptsz
cuStreamGetCaptureInfo                  10.1..     ptsz
cuStreamGetCaptureInfo_v2               11.3..     ptsz
cuStreamGetCaptureInfo_v3               12.3..     ptsz
cuStreamGetCtx                          9.2..      ptsz
cuStreamGetCtx_v2                       12.5..     ptsz
cuStreamGetDevResource                  13.1..     ptsz
cuStreamGetDevice                       12.8..     ptsz
cuStreamGetFlags                        5.5..      ptsz
cuStreamGetGreenCtx                     12.4..
cuStreamGetId                           12.0..     ptsz
cuStreamGetPriority                     5.5..      ptsz
cuStreamIsCapturing                     10.0..     ptsz
cuStreamQuery                           2.0..      ptsz
cuStreamSetAttribute                    11.0..     ptsz
cuStreamSynchronize                     2.0..      ptsz
cuStreamUpdateCaptureDependencies       11.3..     ptsz
cuStreamUpdateCaptureDependencies_v2    12.3..     ptsz
cuStreamWaitEvent                       3.2..      ptsz
cuStreamWaitValue32                     8.0..      ptsz
cuStreamWaitValue32_v2                  11.7..     ptsz
cuStreamWaitValue64                     9.0..      ptsz
cuStreamWaitValue64_v2                  11.7..     ptsz
cuStreamWriteValue32                    8.0..      ptsz
cuStreamWriteValue32_v2                 11.7..     ptsz
cuStreamWriteValue64                    9.0..      ptsz
cuStreamWriteValue64_v2                 11.7..     ptsz
cuSurfObjectCreate                      5.0..
cuSurfObjectDestroy                     5.0..
cuSurfObjectGetResourceDesc             5.0..
cuSurfRefGetArray                       3.0..
cuSurfRefSetArray                       3.0..
cuTensorMapEncodeIm2col                 12.0..
cuTensorMapEncodeIm2colWide             12.8..
cuTensorMapEncodeTiled                  12.0..
cuTensorMapReplaceAddress               12.0..
cuTensorMapSetAllocationClass           13.5..
cuTexObjectCreate                       5.0..
cuTexObjectDestroy                      5.0..
cuTexObjectGetResourceDesc              5.0..
cuTexObjectGetResourceViewDesc          5.0..
cuTexObjectGetTextureDesc               5.0..
cuTexRefCreate                          2.0..
cuTexRefDestroy                         2.0..
cuTexRefGetAddress                      2.0..
cuTexRefGetAddress_v2                   3.2..
cuTexRefGetAddressMode                  2.0..
cuTexRefGetArray                        2.0..
cuTexRefGetBorderColor                  8.0..
cuTexRefGetFilterMode                   2.0..
cuTexRefGetFlags                        2.0..
cuTexRefGetFormat                       2.0..
cuTexRefGetMaxAnisotropy                5.0..
cuTexRefGetMipmapFilterMode             5.0..
cuTexRefGetMipmapLevelBias              5.0..
cuTexRefGetMipmapLevelClamp             5.0..
cuTexRefGetMipmappedArray               5.0..
cuTexRefSetAddress                      2.0..
cuTexRefSetAddress_v2                   3.2..
cuTexRefSetAddress2D                    2.2..
cuTexRefSetAddress2D_v2                 3.2..
cuTexRefSetAddress2D_v3                 4.1..
cuTexRefSetAddressMode                  2.0..
cuTexRefSetArray                        2.0..
cuTexRefSetBorderColor                  8.0..
cuTexRefSetFilterMode                   2.0..
cuTexRefSetFlags                        2.0..
cuTexRefSetFormat                       2.0..
cuTexRefSetMaxAnisotropy                5.0..
cuTexRefSetMipmapFilterMode             5.0..
cuTexRefSetMipmapLevelBias              5.0..
cuTexRefSetMipmapLevelClamp             5.0..
cuTexRefSetMipmappedArray               5.0..
cuThreadExchangeStreamCaptureMode       10.1..
cuUserObjectCreate                      11.3..
cuUserObjectRelease                     11.3..
cuUserObjectRetain                      11.3..
cuVDPAUCtxCreate                        3.1..
cuVDPAUCtxCreate_v2                     3.2..
cuVDPAUGetDevice                        3.1..
cuWGLGetDevice                          2.2..
cuWaitExternalSemaphoresAsync           10.0..     ptsz
"""

"""The functions that libcudart 11.8 to 13 exports. The package's docstring has the notation."""

FUNCTIONS = """
__cudaGetKernel                         12.0..
__cudaGetProcAddress                    13.0..
__cudaInitModule
__cudaLaunchKernel                      12.0..13.0 ptsz
__cudaLaunchKernel                      13.0..     ptsz
__cudaPopCallConfiguration
__cudaPushCallConfiguration
__cudaRegisterFatBinary
__cudaRegisterFatBinaryEnd
__cudaRegisterFunction
__cudaRegisterHostVar
__cudaRegisterManagedVar
__cudaRegisterSurface                   ..12.0
__cudaRegisterTexture                   ..12.0
__cudaRegisterUnifiedTable              12.0..
__cudaRegisterVar
__cudaUnregisterFatBinary
cudaArrayGetInfo
cudaArrayGetMemoryRequirements
cudaArrayGetPlane
cudaArrayGetSparseProperties
cudaBindSurfaceToArray                  ..12.0
cudaBindTexture                         ..12.0
cudaBindTexture2D                       ..12.0
cudaBindTextureToArray                  ..12.0
cudaBindTextureToMipmappedArray         ..12.0
cudaChooseDevice
cudaCreateChannelDesc
cudaCreateSurfaceObject
cudaCreateTextureObject                 ..12.0
cudaCreateTextureObject                 12.0..          =cudaCreateTextureObject_v2
cudaCreateTextureObject_v2              ..12.0
cudaCtxResetPersistingL2Cache
cudaDestroyExternalMemory
cudaDestroyExternalSemaphore
cudaDestroySurfaceObject
cudaDestroyTextureObject
cudaDevResourceGenerateDesc             13.0..
cudaDevSmResourceSplit                  13.0..
cudaDevSmResourceSplitByCount           13.0..
cudaDeviceCanAccessPeer
cudaDeviceDisablePeerAccess
cudaDeviceEnablePeerAccess
cudaDeviceFlushGPUDirectRDMAWrites
cudaDeviceGetAttribute
cudaDeviceGetByPCIBusId
cudaDeviceGetCacheConfig
cudaDeviceGetDefaultMemPool
cudaDeviceGetDevResource                13.0..
cudaDeviceGetExecutionCtx               13.0..
cudaDeviceGetGraphMemAttribute
cudaDeviceGetHostAtomicCapabilities     13.0..
cudaDeviceGetLimit
cudaDeviceGetMemPool
cudaDeviceGetNvSciSyncAttributes
cudaDeviceGetP2PAtomicCapabilities      13.0..
cudaDeviceGetP2PAttribute
cudaDeviceGetPCIBusId
cudaDeviceGetSharedMemConfig
cudaDeviceGetStreamPriorityRange
cudaDeviceGetTexture1DLinearMaxWidth
cudaDeviceGraphMemTrim
cudaDeviceRegisterAsyncNotification     12.0..
cudaDeviceReset
cudaDeviceSetCacheConfig
cudaDeviceSetGraphMemAttribute
cudaDeviceSetLimit
cudaDeviceSetMemPool
cudaDeviceSetSharedMemConfig
cudaDeviceSynchronize
cudaDeviceUnregisterAsyncNotification   12.0..
cudaDriverGetVersion
cudaEGLStreamConsumerAcquireFrame
cudaEGLStreamConsumerConnect
cudaEGLStreamConsumerConnectWithFlags
cudaEGLStreamConsumerDisconnect
cudaEGLStreamConsumerReleaseFrame
cudaEGLStreamProducerConnect
cudaEGLStreamProducerDisconnect
cudaEGLStreamProducerPresentFrame
cudaEGLStreamProducerReturnFrame
cudaEventCreate
cudaEventCreateFromEGLSync
cudaEventCreateWithFlags
cudaEventDestroy
cudaEventElapsedTime
cudaEventElapsedTime_v2                 12.0..13.0
cudaEventQuery
cudaEventRecord                                    ptsz
cudaEventRecordWithFlags                           ptsz
cudaEventSynchronize
cudaExecutionCtxDestroy                 13.0..
cudaExecutionCtxGetDevResource          13.0..
cudaExecutionCtxGetDevice               13.0..
cudaExecutionCtxGetId                   13.0..
cudaExecutionCtxRecordEvent             13.0..
cudaExecutionCtxStreamCreate            13.0..
cudaExecutionCtxSynchronize             13.0..
cudaExecutionCtxWaitEvent               13.0..
cudaExternalMemoryGetMappedBuffer
cudaExternalMemoryGetMappedMipmappedArray
cudaFree
cudaFreeArray
cudaFreeAsync                                      ptsz
cudaFreeHost
cudaFreeMipmappedArray
cudaFuncGetAttributes                   ..12.0
cudaFuncGetAttributes                   12.0..          =cudaFuncGetAttributes_v2
cudaFuncGetName                         12.0..
cudaFuncGetParamCount                   13.0..
cudaFuncGetParamInfo                    12.0..
cudaFuncSetAttribute
cudaFuncSetCacheConfig
cudaFuncSetSharedMemConfig
cudaGLGetDevices
cudaGLMapBufferObject
cudaGLMapBufferObjectAsync
cudaGLRegisterBufferObject
cudaGLSetBufferObjectMapFlags
cudaGLSetGLDevice
cudaGLUnmapBufferObject
cudaGLUnmapBufferObjectAsync
cudaGLUnregisterBufferObject
cudaGetChannelDesc
cudaGetDevice
cudaGetDeviceCount
cudaGetDeviceFlags
cudaGetDeviceProperties                 ..13.0
cudaGetDeviceProperties                 13.0..          =cudaGetDeviceProperties_v3
cudaGetDeviceProperties_v2              12.0..13.0
cudaGetDriverEntryPoint                 ..12.0     ptsz
cudaGetDriverEntryPoint                 12.0..13.0 ptsz =cudaGetDriverEntryPoint_v2
cudaGetDriverEntryPoint                 13.0..     ptsz =cudaGetDriverEntryPoint_v2
cudaGetDriverEntryPointByVersion        12.0..     ptsz
cudaGetErrorName
cudaGetErrorString
cudaGetExportTable
cudaGetFuncBySymbol
cudaGetKernel                           12.0..
cudaGetLastError
cudaGetMipmappedArrayLevel
cudaGetSurfaceObjectResourceDesc
cudaGetSurfaceReference                 ..12.0
cudaGetSymbolAddress
cudaGetSymbolSize
cudaGetTextureAlignmentOffset           ..12.0
cudaGetTextureObjectResourceDesc
cudaGetTextureObjectResourceViewDesc
cudaGetTextureObjectTextureDesc         ..12.0
cudaGetTextureObjectTextureDesc         12.0..          =cudaGetTextureObjectTextureDesc_v2
cudaGetTextureObjectTextureDesc_v2      ..12.0
cudaGetTextureReference                 ..12.0
cudaGraphAddChildGraphNode
cudaGraphAddDependencies                ..13.0
cudaGraphAddDependencies                13.0..          =cudaGraphAddDependencies_v2
cudaGraphAddDependencies_v2             12.0..13.0
cudaGraphAddEmptyNode
cudaGraphAddEventRecordNode
cudaGraphAddEventWaitNode
cudaGraphAddExternalSemaphoresSignalNode
cudaGraphAddExternalSemaphoresWaitNode
cudaGraphAddHostNode
cudaGraphAddKernelNode
cudaGraphAddMemAllocNode
cudaGraphAddMemFreeNode
cudaGraphAddMemcpyNode
cudaGraphAddMemcpyNode1D
cudaGraphAddMemcpyNodeFromSymbol
cudaGraphAddMemcpyNodeToSymbol
cudaGraphAddMemsetNode
cudaGraphAddNode                        12.0..13.0
cudaGraphAddNode                        13.0..          =cudaGraphAddNode_v2
cudaGraphAddNode_v2                     12.0..13.0
cudaGraphChildGraphNodeGetGraph
cudaGraphClone
cudaGraphConditionalHandleCreate        12.0..
cudaGraphConditionalHandleCreate_v2     13.0..
cudaGraphCreate
cudaGraphDebugDotPrint
cudaGraphDestroy
cudaGraphDestroyNode
cudaGraphEventRecordNodeGetEvent
cudaGraphEventRecordNodeSetEvent
cudaGraphEventWaitNodeGetEvent
cudaGraphEventWaitNodeSetEvent
cudaGraphExecChildGraphNodeSetParams
cudaGraphExecDestroy
cudaGraphExecEventRecordNodeSetEvent
cudaGraphExecEventWaitNodeSetEvent
cudaGraphExecExternalSemaphoresSignalNodeSetParams
cudaGraphExecExternalSemaphoresWaitNodeSetParams
cudaGraphExecGetFlags                   12.0..
cudaGraphExecGetId                      13.0..
cudaGraphExecHostNodeSetParams
cudaGraphExecKernelNodeSetParams
cudaGraphExecMemcpyNodeSetParams
cudaGraphExecMemcpyNodeSetParams1D
cudaGraphExecMemcpyNodeSetParamsFromSymbol
cudaGraphExecMemcpyNodeSetParamsToSymbol
cudaGraphExecMemsetNodeSetParams
cudaGraphExecNodeSetParams              12.0..
cudaGraphExecUpdate                     ..12.0
cudaGraphExecUpdate                     12.0..          =cudaGraphExecUpdate_v2
cudaGraphExternalSemaphoresSignalNodeGetParams
cudaGraphExternalSemaphoresSignalNodeSetParams
cudaGraphExternalSemaphoresWaitNodeGetParams
cudaGraphExternalSemaphoresWaitNodeSetParams
cudaGraphGetEdges                       ..13.0
cudaGraphGetEdges                       13.0..          =cudaGraphGetEdges_v2
cudaGraphGetEdges_v2                    12.0..13.0
cudaGraphGetId                          13.0..
cudaGraphGetNodes
cudaGraphGetRootNodes
cudaGraphHostNodeGetParams
cudaGraphHostNodeSetParams
cudaGraphInstantiate                    ..12.0
cudaGraphInstantiate                    12.0..          =cudaGraphInstantiateWithFlags
cudaGraphInstantiateWithFlags
cudaGraphInstantiateWithParams          12.0..     ptsz
cudaGraphKernelNodeCopyAttributes
cudaGraphKernelNodeGetAttribute
cudaGraphKernelNodeGetParams
cudaGraphKernelNodeSetAttribute
cudaGraphKernelNodeSetParams
cudaGraphLaunch                                    ptsz
cudaGraphMemAllocNodeGetParams
cudaGraphMemFreeNodeGetParams
cudaGraphMemcpyNodeGetParams
cudaGraphMemcpyNodeSetParams
cudaGraphMemcpyNodeSetParams1D
cudaGraphMemcpyNodeSetParamsFromSymbol
cudaGraphMemcpyNodeSetParamsToSymbol
cudaGraphMemsetNodeGetParams
cudaGraphMemsetNodeSetParams
cudaGraphNodeFindInClone
cudaGraphNodeGetContainingGraph         13.0..
cudaGraphNodeGetDependencies            ..13.0
cudaGraphNodeGetDependencies            13.0..          =cudaGraphNodeGetDependencies_v2
cudaGraphNodeGetDependencies_v2         12.0..13.0
cudaGraphNodeGetDependentNodes          ..13.0
cudaGraphNodeGetDependentNodes          13.0..          =cudaGraphNodeGetDependentNodes_v2
cudaGraphNodeGetDependentNodes_v2       12.0..13.0
cudaGraphNodeGetEnabled
cudaGraphNodeGetLocalId                 13.0..
cudaGraphNodeGetParams                  13.0..
cudaGraphNodeGetToolsId                 13.0..
cudaGraphNodeGetType
cudaGraphNodeSetEnabled
cudaGraphNodeSetParams                  12.0..
cudaGraphReleaseUserObject
cudaGraphRemoveDependencies             ..13.0
cudaGraphRemoveDependencies             13.0..          =cudaGraphRemoveDependencies_v2
cudaGraphRemoveDependencies_v2          12.0..13.0
cudaGraphRetainUserObject
cudaGraphUpload                                    ptsz
cudaGraphicsEGLRegisterImage
cudaGraphicsGLRegisterBuffer
cudaGraphicsGLRegisterImage
cudaGraphicsMapResources
cudaGraphicsResourceGetMappedEglFrame
cudaGraphicsResourceGetMappedMipmappedArray
cudaGraphicsResourceGetMappedPointer
cudaGraphicsResourceSetMapFlags
cudaGraphicsSubResourceGetMappedArray
cudaGraphicsUnmapResources
cudaGraphicsUnregisterResource
cudaGraphicsVDPAURegisterOutputSurface
cudaGraphicsVDPAURegisterVideoSurface
cudaGreenCtxCreate                      13.0..
cudaHostAlloc
cudaHostGetDevicePointer
cudaHostGetFlags
cudaHostRegister
cudaHostUnregister
cudaImportExternalMemory
cudaImportExternalSemaphore
cudaInitDevice                          12.0..
cudaIpcCloseMemHandle
cudaIpcGetEventHandle
cudaIpcGetMemHandle
cudaIpcOpenEventHandle
cudaIpcOpenMemHandle
cudaKernelSetAttributeForDevice         12.0..
cudaLaunchCooperativeKernel             ..13.0     ptsz
cudaLaunchCooperativeKernel             13.0..     ptsz
cudaLaunchCooperativeKernelMultiDevice  ..13.0
cudaLaunchHostFunc                                 ptsz
cudaLaunchHostFunc_v2                   13.0..     ptsz
cudaLaunchKernel                        ..13.0     ptsz
cudaLaunchKernel                        13.0..     ptsz
cudaLaunchKernelExC                     ..13.0     ptsz
cudaLaunchKernelExC                     13.0..     ptsz
cudaLibraryEnumerateKernels             12.0..
cudaLibraryGetGlobal                    12.0..
cudaLibraryGetKernel                    12.0..
cudaLibraryGetKernelCount               12.0..
cudaLibraryGetManaged                   12.0..
cudaLibraryGetUnifiedFunction           12.0..
cudaLibraryLoadData                     12.0..
cudaLibraryLoadFromFile                 12.0..
cudaLibraryUnload                       12.0..
cudaLogsCurrent                         13.0..
cudaLogsDumpToFile                      13.0..
cudaLogsDumpToMemory                    13.0..
cudaLogsRegisterCallback                13.0..
cudaLogsUnregisterCallback              13.0..
cudaMalloc
cudaMalloc3D
cudaMalloc3DArray
cudaMallocArray
cudaMallocAsync                                    ptsz
cudaMallocFromPoolAsync                            ptsz
cudaMallocHost
cudaMallocManaged
cudaMallocMipmappedArray
cudaMallocPitch
cudaMemAdvise                           ..13.0
cudaMemAdvise                           13.0..          =cudaMemAdvise_v2
cudaMemAdvise_v2                        12.0..13.0
cudaMemDiscardAndPrefetchBatchAsync     13.0..     ptsz
cudaMemDiscardBatchAsync                13.0..     ptsz
cudaMemGetDefaultMemPool                13.0..
cudaMemGetInfo
cudaMemGetLocationInfo                  13.0..
cudaMemGetMemPool                       13.0..
cudaMemPoolCreate
cudaMemPoolDestroy
cudaMemPoolExportPointer
cudaMemPoolExportToShareableHandle
cudaMemPoolGetAccess
cudaMemPoolGetAttribute
cudaMemPoolImportFromShareableHandle
cudaMemPoolImportPointer
cudaMemPoolSetAccess
cudaMemPoolSetAttribute
cudaMemPoolTrimTo
cudaMemPrefetchAsync                    ..13.0     ptsz
cudaMemPrefetchAsync                    13.0..     ptsz =cudaMemPrefetchAsync_v2
cudaMemPrefetchAsync_v2                 12.0..13.0 ptsz
cudaMemPrefetchBatchAsync               13.0..     ptsz
cudaMemRangeGetAttribute
cudaMemRangeGetAttributes
cudaMemSetMemPool                       13.0..
cudaMemcpy                                         ptds
cudaMemcpy2D                                       ptds
cudaMemcpy2DArrayToArray                           ptds
cudaMemcpy2DAsync                                  ptsz
cudaMemcpy2DFromArray                              ptds
cudaMemcpy2DFromArrayAsync                         ptsz
cudaMemcpy2DToArray                                ptds
cudaMemcpy2DToArrayAsync                           ptsz
cudaMemcpy3D                                       ptds
cudaMemcpy3DAsync                                  ptsz
cudaMemcpy3DBatchAsync                  12.0..13.0 ptsz
cudaMemcpy3DBatchAsync                  13.0..     ptsz =cudaMemcpy3DBatchAsync_v2
cudaMemcpy3DPeer                                   ptds
cudaMemcpy3DPeerAsync                              ptsz
cudaMemcpy3DWithAttributesAsync         13.0..     ptsz
cudaMemcpyArrayToArray                             ptds
cudaMemcpyAsync                                    ptsz
cudaMemcpyBatchAsync                    12.0..13.0 ptsz
cudaMemcpyBatchAsync                    13.0..     ptsz =cudaMemcpyBatchAsync_v2
cudaMemcpyFromArray                                ptds
cudaMemcpyFromArrayAsync                           ptsz
cudaMemcpyFromSymbol                               ptds
cudaMemcpyFromSymbolAsync                          ptsz
cudaMemcpyPeer
cudaMemcpyPeerAsync
cudaMemcpyToArray                                  ptds
cudaMemcpyToArrayAsync                             ptsz
cudaMemcpyToSymbol                                 ptds
cudaMemcpyToSymbolAsync                            ptsz
cudaMemcpyWithAttributesAsync           13.0..     ptsz
cudaMemset                                         ptds
cudaMemset2D                                       ptds
cudaMemset2DAsync                                  ptsz
cudaMemset3D                                       ptds
cudaMemset3DAsync                                  ptsz
cudaMemsetAsync                                    ptsz
cudaMipmappedArrayGetMemoryRequirements
cudaMipmappedArrayGetSparseProperties
cudaOccupancyAvailableDynamicSMemPerBlock
cudaOccupancyMaxActiveBlocksPerMultiprocessor
cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
cudaOccupancyMaxActiveClusters
cudaOccupancyMaxPotentialClusterSize
cudaPeekAtLastError
cudaPointerGetAttributes
cudaProfilerInitialize                  ..12.0
cudaProfilerStart
cudaProfilerStop
cudaRuntimeGetVersion                   ..12.0
cudaRuntimeGetVersion                   12.0..13.0
cudaRuntimeGetVersion                   13.0..
cudaSetDevice
cudaSetDeviceFlags
cudaSetDoubleForDevice                  ..13.0
cudaSetDoubleForHost                    ..13.0
cudaSetValidDevices
cudaSignalExternalSemaphoresAsync       ..13.0     ptsz
cudaSignalExternalSemaphoresAsync       13.0..     ptsz =cudaSignalExternalSemaphoresAsync_v2
cudaSignalExternalSemaphoresAsync_v2    ..13.0     ptsz
cudaStreamAddCallback                              ptsz
cudaStreamAttachMemAsync                           ptsz
cudaStreamBeginCapture                             ptsz
cudaStreamBeginCaptureToGraph           12.0..     ptsz
cudaStreamBeginRecaptureToGraph         13.0..     ptsz
cudaStreamCopyAttributes                           ptsz
cudaStreamCreate
cudaStreamCreateWithFlags
cudaStreamCreateWithPriority
cudaStreamDestroy
cudaStreamEndCapture                               ptsz
cudaStreamGetAttribute                             ptsz
cudaStreamGetCaptureInfo                ..13.0     ptsz
cudaStreamGetCaptureInfo                13.0..     ptsz =cudaStreamGetCaptureInfo_v3
cudaStreamGetCaptureInfo_v2             ..13.0     ptsz
cudaStreamGetCaptureInfo_v3             12.0..13.0 ptsz
cudaStreamGetDevResource                13.0..     ptsz
cudaStreamGetDevice                     12.0..     ptsz
cudaStreamGetFlags                                 ptsz
cudaStreamGetId                         12.0..     ptsz
cudaStreamGetPriority                              ptsz
cudaStreamIsCapturing                              ptsz
cudaStreamQuery                                    ptsz
cudaStreamSetAttribute                             ptsz
cudaStreamSynchronize                              ptsz
cudaStreamUpdateCaptureDependencies     ..13.0     ptsz
cudaStreamUpdateCaptureDependencies     13.0..     ptsz =cudaStreamUpdateCaptureDependencies_v2
cudaStreamUpdateCaptureDependencies_v2  12.0..13.0 ptsz
cudaStreamWaitEvent                                ptsz
cudaSubgridCreate                       13.0..
cudaSubgridWorkerGridCreate             13.0..
cudaSubgridWorksetCreate                13.0..
cudaThreadExchangeStreamCaptureMode
cudaThreadExit                          ..13.0
cudaThreadGetCacheConfig                ..13.0
cudaThreadGetLimit                      ..13.0
cudaThreadSetCacheConfig                ..13.0
cudaThreadSetLimit                      ..13.0
cudaThreadSynchronize                   ..13.0
cudaUnbindTexture                       ..12.0
cudaUserObjectCreate
cudaUserObjectRelease
cudaUserObjectRetain
cudaVDPAUGetDevice
cudaVDPAUSetVDPAUDevice
cudaWaitExternalSemaphoresAsync         ..13.0     ptsz
cudaWaitExternalSemaphoresAsync         13.0..     ptsz =cudaWaitExternalSemaphoresAsync_v2
cudaWaitExternalSemaphoresAsync_v2      ..13.0     ptsz
"""

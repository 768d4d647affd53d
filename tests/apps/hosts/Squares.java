// Squares numbers through the driver API, before and after a kernel that faults.
// The JVM turns its own SIGSEGVs into exceptions, and must go on getting them.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.util.Arrays;
import java.util.stream.IntStream;

public class Squares {
    static final Arena MEMORY = Arena.global();
    static final SymbolLookup DRIVER = SymbolLookup.libraryLookup("libcuda.so.1", MEMORY);
    static final int COUNT = 100;

    public static void main(String[] arguments) throws Throwable {
        String ptx = arguments[0];
        check("cuInit", 0);
        long context = output("cuCtxCreate_v2", 0, 0), square = load(ptx);
        printSumOfSquares(square);
        launch(square, 0);
        System.out.println("fault " + call("cuCtxSynchronize"));
        try {
            overflow();
        } catch (StackOverflowError error) {
            System.out.println("stack overflow caught");
        }
        check("cuCtxDestroy_v2", context);
        output("cuCtxCreate_v2", 0, 0);
        printSumOfSquares(load(ptx));
    }

    static int overflow() {
        return overflow() + 1;
    }

    static long load(String ptx) throws Throwable {
        long module = output("cuModuleLoad", MEMORY.allocateFrom(ptx).address());
        return output("cuModuleGetFunction", module, MEMORY.allocateFrom("square").address());
    }

    static void printSumOfSquares(long square) throws Throwable {
        var values = MEMORY.allocateFrom(JAVA_INT, IntStream.rangeClosed(1, COUNT).toArray());
        long device = output("cuMemAlloc_v2", values.byteSize());
        check("cuMemcpyHtoD_v2", device, values.address(), values.byteSize());
        launch(square, device);
        check("cuMemcpyDtoH_v2", values.address(), device, values.byteSize());
        System.out.println("sum " + Arrays.stream(values.toArray(JAVA_INT)).sum());
    }

    static void launch(long kernel, long values) throws Throwable {
        var parameters = MEMORY.allocateFrom(ADDRESS, MEMORY.allocateFrom(JAVA_LONG, values));
        check("cuLaunchKernel", kernel, 1, 1, 1, COUNT, 1, 1, 0, 0, parameters.address(), 0);
    }

    /** Calls a function whose first parameter is its output. */
    static long output(String name, long... inputs) throws Throwable {
        var result = MEMORY.allocate(JAVA_LONG);
        long[] words = new long[inputs.length + 1];
        words[0] = result.address();
        System.arraycopy(inputs, 0, words, 1, inputs.length);
        check(name, words);
        return result.get(JAVA_LONG, 0);
    }

    static void check(String name, long... words) throws Throwable {
        int status = call(name, words);
        if (status != 0) throw new IllegalStateException(name + " gave " + status);
    }

    static int call(String name, long... words) throws Throwable {
        var layouts = new MemoryLayout[words.length];
        Arrays.fill(layouts, JAVA_LONG);
        var function = Linker.nativeLinker()
            .downcallHandle(DRIVER.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, layouts));
        return (int) function.invokeWithArguments(Arrays.stream(words).boxed().toList());
    }
}

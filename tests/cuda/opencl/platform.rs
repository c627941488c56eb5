//! OpenCL's host programs with our commands, timing and tools.

use super::api::CHECK_H;
use crate::common::{Folder, Output};
use crate::tools::{self, run, shell};
use serde_json::Value;

/// A folder with `p.c`, whose `main` has this body.
fn program(body: &str) -> Folder {
    tools::pocl();
    let folder = Folder::new();
    let source = format!(
        "#include \"check.h\"\nint main(int argc, char **argv) {{\nstart(NULL);\n{body}\n}}"
    );
    folder.write("check.h", CHECK_H).write("p.c", source);
    folder
}

fn exec(folder: &Folder, options: &str) -> (Output, Value) {
    let output = run(folder, &format!("exec p.c -l OpenCL --json-out out.json {options}"));
    (output, serde_json::from_slice(&folder.read("out.json")).unwrap())
}

const FILL: &str = r#"
    cl_kernel fill = build("kernel void fill(global int *x) {\n x[get_global_id(0)] = get_global_id(0);\n}", "fill");
    cl_mem x = buffer(4096, NULL);
    SET(fill, 0, cl_mem, x);
"#;

#[test]
fn limits_and_extensions_follow_the_board() {
    let folder = program(
        r#"char text[1024];
        OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
        cl_program doubles = from_source("kernel void k(global double *x) { *x = 1; }");
        printf("%u %zu %lu %u.%u %d%d%d %d", INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS),
               INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
               INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE),
               INFO(cl_uint, clGetDeviceInfo, device, 0x4000), INFO(cl_uint, clGetDeviceInfo, device, 0x4001),
               !!strstr(text, "local_int32_base"), !!strstr(text, "fp64"), !!strstr(text, "int64_base"),
               clBuildProgram(doubles, 0, NULL, "-cl-nv-maxrregcount=16", NULL, NULL));"#,
    );
    for (device, wanted) in [
        ("8800gtx", "16 512 16384 1.0 000 -11"),
        ("gtx280", "30 512 16384 1.3 110 0"),
        ("gtx480", "15 1024 49152 2.0 111 0"),
    ] {
        assert_eq!(exec(&folder, &format!("-d {device}")).0.succeeded().stdout, wanted);
    }
}

#[test]
fn a_script_and_a_program_that_opens_the_loader_see_our_device_alone() {
    let folder = program("");
    folder.write(
        "x.py",
        "import ctypes, sys\ncl, n = ctypes.CDLL('libOpenCL.so.1'), ctypes.c_uint()\n\
         name = ctypes.create_string_buffer(99)\ncl.clGetPlatformIDs(0, None, ctypes.byref(n))\n\
         cl.clGetPlatformInfo(None, 0x902, ctypes.c_size_t(99), name, None)\n\
         print(n.value, name.value.decode(), sys.argv[1])",
    );
    assert_eq!(run(&folder, "exec python3 x.py -- word").succeeded().stdout, "1 fermisim word\n");
    folder.write(
        "open.c",
        r#"#include <dlfcn.h>
        int (*clGetPlatformInfo)(void *, unsigned, long, char *, void *);
        int main(void) {
          char name[99];
          clGetPlatformInfo = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetPlatformInfo");
          return clGetPlatformInfo(0, 0x902, 99, name, 0) || name[0] != 'f';
        }"#,
    );
    run(&folder, "exec open.c").succeeded();
}

#[test]
fn a_binary_from_cc_runs_and_prints() {
    let folder = program(
        r#"static unsigned char binary[1 << 16];
        size_t size = fread(binary, 1, sizeof binary, fopen("k.ptx", "rb"));
        cl_program program = MAKE(clCreateProgramWithBinary, context, 1, &device, &size, (const unsigned char *[]){binary}, NULL);
        OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        cl_kernel greet = MAKE(clCreateKernel, program, "greet");
        SET(greet, 0, int, 7);
        run(greet, 2);
        OK(clFinish(queue));
        puts("done");"#,
    );
    folder.write(
        "k.cl",
        "kernel void greet(int n) { printf(\"%d\\n\", n * N + (int)get_global_id(0)); }",
    );
    let built = "$fermisim cc -ptx -DN=10 k.cl; $fermisim cc p.c -lOpenCL -o p; ./p";
    assert_eq!(shell(&folder, built).succeeded().stdout, "70\n71\ndone\n");
    run(&folder, "cc -c k.cl").fails(2, &["k.cl"]);
}

#[test]
fn queues_overlap_as_streams_do_and_events_show_the_times() {
    let folder = program(
        r#"cl_kernel spin = build("kernel void spin(global float *x) { for (int i = 0; i < 9000; i++) x[0] *= 3; }", "spin");
        cl_command_queue other = new_queue(CL_QUEUE_PROFILING_ENABLE);
        cl_mem x = buffer(4, &(float){0}), big = buffer(1 << 20, NULL);
        cl_mem pinned = MAKE(clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, 1 << 20, NULL);
        void *host = MAKE(clEnqueueMapBuffer, queue, pinned, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, 1 << 20, ALONE);
        cl_event events[2];
        SET(spin, 0, cl_mem, x);
        OK(clEnqueueTask(queue, spin, 0, NULL, events));
        OK(clEnqueueWriteBuffer(other, big, CL_FALSE, 0, 1 << 20, host, 0, NULL, events + 1));
        OK(clWaitForEvents(2, events));
        for (int i = 0; i < 4; i++)
          printf("%lu ", INFO(cl_ulong, clGetEventProfilingInfo, events[i / 2], CL_PROFILING_COMMAND_START + i % 2));"#,
    );
    for (device, overlaps) in [("8800gtx", false), ("gtx480", true)] {
        let (output, results) = exec(&folder, &format!("-d {device}"));
        let times: Vec<f64> =
            output.succeeded().stdout.split_whitespace().map(|it| it.parse().unwrap()).collect();
        assert_eq!(times[2] < times[1], overlaps, "{device}: {times:?}");
        for (time, name) in times.iter().zip(["start_us", "end_us"]) {
            assert!((time - 1000.0 * results["kernels"][0][name].as_f64().unwrap()).abs() <= 1.0);
        }
    }
}

#[test]
fn a_trace_replays_and_the_page_has_the_source() {
    let folder = program(&format!("{FILL} run(fill, 1024); SAME(int_at(x, 1023), 1023);"));
    let (output, results) = exec(&folder, "--record t --report page.html");
    output.succeeded();
    assert_eq!(results["kernels"][0]["block"], serde_json::json!([256, 1, 1]));
    assert_eq!(
        run(&folder, "replay t --json").json()["kernels"][0]["cycles"],
        results["kernels"][0]["cycles"]
    );
    assert!(String::from_utf8(folder.read("page.html")).unwrap().contains("x[get_global_id(0)] ="));
    let debugged =
        shell(&folder, "printf 'break fill\\nrun\\nprint x[0]\\nquit\\n' | $fermisim debug p.c")
            .succeeded();
    assert!(debugged.stdout.contains("program.cl:1  kernel void fill"), "{}", debugged.stdout);
}

#[test]
fn a_fault_names_its_line_and_ends_with_its_context() {
    let folder = program(&format!(
        "{FILL} run(fill, 1 << 20);
        SAME(clFinish(queue), CL_OUT_OF_RESOURCES);
        clReleaseKernel(fill), clReleaseMemObject(x), clReleaseCommandQueue(queue), clReleaseContext(context);
        start(NULL);
        {{ {FILL} run(fill, 64); SAME(int_at(x, 9), 9); }}"
    ));
    let stderr = exec(&folder, "").0.succeeded().stderr;
    assert!(stderr.contains("program.cl:2") && stderr.contains("buffer 1"), "{stderr}");
}

#[test]
fn the_checkers_see_races_between_queues_and_leaks() {
    let folder = program(&format!(
        "{FILL} cl_event first;
        OK(clEnqueueNDRangeKernel(queue, fill, 1, NULL, SIZES(64), NULL, 0, NULL, &first));
        cl_command_queue other = new_queue(0);
        OK(clEnqueueReadBuffer(other, x, CL_TRUE, 0, 256, (int[64]){{0}}, argc - 1, argc > 1 ? &first : NULL, NULL));"
    ));
    let (ordered, results) = exec(&folder, "--check memory,race -- wait");
    assert!(ordered.succeeded().stderr.contains("`clCreateBuffer`"));
    assert_eq!(results["warnings"][0]["kind"], "leak");
    exec(&folder, "--check race").0.fails(1, &["race"]);
}

#[test]
fn waiting_for_an_event_that_nobody_can_set_is_an_error() {
    let folder = program(
        "cl_event gate = MAKE(clCreateUserEvent, context);
        SAME(clWaitForEvents(1, &gate), CL_INVALID_OPERATION);
        OK(clReleaseEvent(gate));
        SAME(clReleaseEvent(gate), CL_INVALID_EVENT);",
    );
    assert!(exec(&folder, "").0.succeeded().stderr.contains("would wait for ever"));
}

#[test]
fn released_memory_is_used_again() {
    let folder = program(&format!(
        "{FILL} for (int i = 0; i < 40; i++) {{
          cl_mem big = buffer(128 << 20, NULL);
          SET(fill, 0, cl_mem, big);
          run(fill, 32);
          OK(clReleaseMemObject(big));
        }}"
    ));
    exec(&folder, "-d 8800gtx").0.succeeded();
}

#[test]
fn a_workload_has_images_and_samplers() {
    let folder = Folder::new();
    folder.write(
        "k.cl",
        "kernel void blend(read_only image2d_t from, sampler_t by, write_only image2d_t to) {
           int x = get_global_id(0);
           write_imagef(to, (int2)(x, 0), read_imagef(from, by, (float2)(x + 1, 0.5f)));
         }",
    );
    let workload = "module = 'k.cl'
        buffers.a = { type = 'f32', init.values = [0.0, 0.8] }
        buffers.b = { type = 'u8', expect.values = [0, 0, 102, 255, 0, 0, 102, 255], len = 8 }
        images.from = { buffer = 'a', size = [2, 1] }
        images.to = { buffer = 'b', size = [2, 1], order = 'bgra', read = 'normalized' }
        [[steps]]
        launch = 'blend'
        grid = 1
        block = 2
        args = [{ image = 'from' }, { sampler = { filter = 'linear', address = 'border' } }, { image = 'to' }]";
    run(folder.write("w.toml", workload), "run w.toml -d 8800gtx").succeeded();
    for (good, bad, said) in [
        ("image = 'from'", "image = 'form'", "did you mean `from`"),
        ("'border'", "'wrap'", "normalized"),
        ("size = [2, 1] }", "size = [1, 1], order = 'ra', channels = 1 }", "w.toml:4"),
    ] {
        run(folder.write("w.toml", workload.replace(good, bad)), "run w.toml").fails(2, &[said]);
    }
}

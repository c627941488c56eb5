//! A replay warns where its device would have answered the recorded program otherwise.

use crate::common::Folder;
use crate::tools;

const PROGRAM: &str = "
__global__ void __launch_bounds__(256) fill(int *out) { out[blockIdx.x] = 1; }
int main(int, char **argv) {
  int *out, blocks = 1, value;
  cudaDeviceProp properties;
  switch (argv[1][0]) {
    case 'p': cudaGetDeviceProperties(&properties, 0), blocks = properties.multiProcessorCount; break;
    case 'a': cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0); break;
    case 'o': cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, fill, 256, 0); break;
    case 'w': cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0); break;
  }
  cudaMalloc(&out, 1024);
  fill<<<blocks, 256>>>(out);
  return cudaDeviceSynchronize();
}";

fn recorded(question: &str) -> Folder {
    let folder = Folder::new();
    folder.write("ask.cu", PROGRAM);
    tools::run(&folder, &format!("exec ask.cu -d gtx480 --record t -- {question}")).succeeded();
    folder
}

/// The messages of a replay's warnings, which it must have shown too.
fn warnings(folder: &Folder, arguments: &str) -> Vec<String> {
    let output = folder.run(&format!("replay {arguments} --json"));
    let (stderr, json) = (output.stderr.clone(), output.json());
    let message = |warning: &serde_json::Value| {
        let message = warning["message"].as_str().unwrap();
        assert!(warning["kind"] == "changed_answer" && stderr.contains(message), "{stderr}");
        message.to_owned()
    };
    json["warnings"].as_array().into_iter().flatten().map(message).collect()
}

#[test]
fn an_answer_that_differs_is_named_with_both_values() {
    for (question, change) in [
        ("properties", "`multiProcessorCount` was 15 and is 30"),
        ("attribute", "`cudaDevAttrMultiProcessorCount` was 15 and is 30"),
        ("occupancy", "`numBlocks` of `fill` was 6 and is 4"),
    ] {
        let folder = recorded(question);
        folder.run("trace dump t -o t.txt").succeeded();
        for trace in ["t", "t.txt"] {
            let found = warnings(&folder, &format!("{trace} -d gtx280"));
            assert!(found.len() == 1 && found[0].contains(change), "{found:?}");
            assert_eq!(warnings(&folder, &format!("{trace} -d gtx480")), [""; 0]);
        }
    }
}

#[test]
fn what_is_the_same_or_was_not_asked_gets_no_warning() {
    for question in ["warp", "nothing"] {
        assert_eq!(warnings(&recorded(question), "t -d gtx280"), [""; 0]);
    }
    assert_eq!(warnings(&recorded("attribute"), "t -d gtx480 --set l1_mshrs=8"), [""; 0]);
}

#[test]
fn a_sweep_warns_once() {
    let output = recorded("attribute").run("sweep t --set sms=15,20,30").succeeded();
    assert_eq!(output.stderr.matches("warning: the recorded program").count(), 1);
}

// What the files of one relocatable program have in common.
#include <stdio.h>

struct Pair {
    char tag;
    double value;
};

struct Shape {
    __device__ virtual int corners() const = 0;
};

struct Square : Shape {
    __device__ Square();
    __device__ int corners() const override;
    int sides;
};

namespace tables {
extern __constant__ int weights[4];
}
extern __device__ int counter;
extern __device__ int (*chosen)(int);

__device__ int weighted(int index);
__device__ Pair doubled(Pair pair);
extern "C" __device__ int negated(int value);
__device__ int rotated(int value);
__global__ void count(int by);
int other_files_secret();

// Every file that calls these defines them, and all must share their variables.
template <class T> __device__ T total = 0;
inline __device__ int next_ticket() {
    static int tickets = 0;
    return ++tickets;
}
template <class T> __global__ void add_to_total(T value) { total<T> += value + next_ticket(); }

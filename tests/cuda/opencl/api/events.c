#include "check.h"
#include <semaphore.h>

static sem_t called;
static cl_int status_in_callback = 1;

static cl_int status_of(cl_event event) {
  return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

static void post(cl_event event, cl_int status, void *data) {
  status_in_callback = status | status_of(event);
  sem_post(data);
}

static void open_gate(cl_event event, cl_int status, void *gate) { OK(clSetUserEventStatus(gate, status)); }

static void post_for_memory(cl_mem memory, void *data) { sem_post(data); }

static cl_event apply(cl_command_queue to, cl_kernel kernel, int digit, cl_event after) {
  cl_event event;
  SET(kernel, 1, int, digit);
  OK(clEnqueueTask(to, kernel, after != NULL, after ? &after : NULL, &event));
  OK(clFlush(to));
  return event;
}

int main(void) {
  start(NULL);
  sem_init(&called, 0, 0);
  cl_mem number = buffer(4, &(int){0});
  cl_kernel append = build(SOURCE(kernel void append(global int *n, int digit) { *n = 10 * *n + digit; }), "append");
  SET(append, 0, cl_mem, number);

  /* A user event holds up its own queue, and no other. */
  cl_command_queue other = new_queue(0), loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event gate = MAKE(clCreateUserEvent, context), held = apply(other, append, 2, gate);
  cl_event behind = apply(other, append, 3, NULL), first = apply(queue, append, 1, NULL);
  SAME(int_at(number, 0), 1);
  SAME(status_of(held) > CL_RUNNING && status_of(gate) == CL_SUBMITTED, 1);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  SAME(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
  while (status_of(behind) != CL_COMPLETE) {
  }
  SAME(int_at(number, 0), 123);

  /* Out of order, a later command passes one that waits, and its callback lets that one go. */
  gate = MAKE(clCreateUserEvent, context);
  apply(loose, append, 5, gate);
  OK(clSetEventCallback(apply(loose, append, 4, NULL), CL_COMPLETE, open_gate, gate));
  OK(clEnqueueBarrierWithWaitList(loose, ALONE));
  cl_event last = apply(queue, append, 7, apply(loose, append, 6, NULL));
  OK(clWaitForEvents(1, &last));
  SAME(int_at(number, 0), 1234567);

  /* A callback comes while the program makes no call. */
  last = apply(queue, append, 8, NULL);
  OK(clSetEventCallback(last, CL_COMPLETE, post, &called));
  OK(clReleaseEvent(last));
  sem_wait(&called);
  SAME(status_in_callback, CL_COMPLETE);

  cl_ulong before = 0;
  for (cl_uint time = CL_PROFILING_COMMAND_QUEUED; time <= CL_PROFILING_COMMAND_END; time++) {
    cl_ulong now = INFO(cl_ulong, clGetEventProfilingInfo, first, time);
    SAME(now >= before + (time == CL_PROFILING_COMMAND_END), 1);
    before = now;
  }
  SAME(clGetEventProfilingInfo(held, CL_PROFILING_COMMAND_END, 8, &before, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);
  SAME(INFO(cl_command_queue, clGetEventInfo, held, CL_EVENT_COMMAND_QUEUE), other);
  SAME(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);

  /* A failed event takes those that wait for it along. */
  gate = MAKE(clCreateUserEvent, context);
  held = apply(other, append, 9, gate);
  OK(clSetUserEventStatus(gate, -1));
  SAME(clWaitForEvents(1, &held), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  SAME(status_of(held) < 0, 1);
  SAME(int_at(number, 0), 12345678);

  cl_mem doomed = buffer(4, NULL);
  OK(clSetMemObjectDestructorCallback(doomed, post_for_memory, &called));
  OK(clReleaseMemObject(doomed));
  sem_wait(&called);
  puts("ok");
}

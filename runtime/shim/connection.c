/* The lines from a program to `fermisim exec`. A call sends its name and its arguments as words,
   then reads and writes the program's memory as the simulator asks, until it gets a result.
   Programs are linked with this, so the protocol may gain requests but never change one. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define SOCKET_VARIABLE "FERMISIM_SOCKET"
#define EXPORT __attribute__((visibility("default")))

typedef uint64_t word;
enum { ARGUMENTS = 14 };
enum { RETURN, READ, WRITE, PRINT, MAP, UNMAP, FORGET, ALIAS, LISTEN, OPENGL };

struct call {
  char name[64];
  /* Zero for a thread that runs callbacks. */
  word thread;
  word arguments[ARGUMENTS];
  /* The address that the call returns to, or zero. */
  word caller;
};

struct request {
  word kind;
  union {
    char *address;
    word result;
  };
  union {
    word bytes;
    /* With a result: the simulated nanoseconds for which calls have held the process up in all. */
    word waited;
  };
};

/* A call has a line to itself, so that a thread that waits holds up no other. */
struct line {
  int socket, is_busy;
  struct line *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct line *lines;
/* The simulator's number for this process. After a fork and until the next call, the parent's. */
static word process;
static atomic_int calls_under_way;

/* From clocks.c. All but the first are called with the lock held. */
static int64_t thread_time(void);
static void stop_clocks(void);
static void restart_clocks(word waited, int64_t thread_time_before);
static void forget_calls(void);

/* From opencl.c: what OpenCL's loader must find at the start of every object. */
static word object_header(void);

static void lose_simulator(void) {
  fflush(stdout);
  _exit(1);
}

/* Returns how many bytes could not be read. A system call, because a sanitiser would object to
   reading on past the end of a string. */
static word send_bytes(int line, const char *from, word bytes) {
  while (bytes > 0) {
    long sent = syscall(SYS_sendto, line, from, bytes, MSG_NOSIGNAL, NULL, 0);
    if (sent < 0 && errno == EFAULT) break;
    if (sent < 0 && errno != EINTR) lose_simulator();
    if (sent > 0) from += sent, bytes -= sent;
  }
  return bytes;
}

static void receive(int line, void *to, word bytes, const char *name) {
  for (char *next = to; bytes > 0;) {
    long received = recv(line, next, bytes, MSG_WAITALL);
    if (received < 0 && errno == EFAULT) {
      fflush(stdout);
      fprintf(stderr, "error: `%s` cannot write to the host address %p\n", name, (void *)next);
      abort();
    }
    if (received == 0 || (received < 0 && errno != EINTR)) lose_simulator();
    if (received > 0) next += received, bytes -= received;
  }
}

/* Returns the file that came with the request, or -1. */
static int receive_request(int line, struct request *request) {
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
  struct iovec whole = {request, sizeof *request};
  struct msghdr message = {.msg_iov = &whole, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  long received = recvmsg(line, &message, MSG_CMSG_CLOEXEC);
  struct cmsghdr *attached = received > 0 ? CMSG_FIRSTHDR(&message) : NULL;
  if (received < 0) received = 0;
  receive(line, (char *)request + received, sizeof *request - received, "");
  return attached ? *(int *)CMSG_DATA(attached) : -1;
}

/* Sends the bytes, with zeros for any that cannot be read, and then whether all could be. */
static void answer_read(int line, const char *from, word bytes) {
  static const char zeros[4096];
  word unread = send_bytes(line, from, bytes);
  char is_whole = (char)(unread == 0);
  while (unread > 0) {
    word part = unread < sizeof zeros ? unread : sizeof zeros;
    send_bytes(line, zeros, part);
    unread -= part;
  }
  send_bytes(line, &is_whole, 1);
}

/* Through the program's own stream, so that it comes in order with what the host prints. */
static void print(int line, word bytes) {
  while (bytes > 0) {
    char text[4096];
    word part = bytes < sizeof text ? bytes : sizeof text;
    receive(line, text, part, "printf");
    fwrite(text, 1, part, stdout);
    bytes -= part;
  }
  /* A program that then hears of a fault often aborts. */
  fflush(stdout);
}

/* Maps `file`, at `wanted` if that is free; or with no file, zeroed pages. */
static void answer_map(int line, char *wanted, word bytes, int file) {
  int flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  void *pages = mmap(file < 0 ? NULL : wanted, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
  word address = pages == MAP_FAILED ? 0 : (word)pages;
  if (file >= 0) {
    /* A core dump would touch every page. */
    if (address) madvise(pages, bytes, MADV_DONTDUMP);
    close(file);
  }
  send_bytes(line, (const char *)&address, sizeof address);
}

/* Maps shared pages a second time, over the place that the simulator sends next. */
static void answer_alias(int line, char *pages, word bytes) {
  char *place;
  receive(line, &place, sizeof place, "");
  word address = mremap(pages, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place ? (word)place : 0;
  send_bytes(line, (const char *)&address, sizeof address);
}

/* A function of the OpenGL context that is current in this thread, if one is. */
static void *find_opengl_function(const char *name) {
  static const char *const systems[][3] = {{"libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"},
                                           {"libGLX.so.0", "glXGetCurrentContext", "glXGetProcAddressARB"},
                                           {"libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"}};
  void *found = NULL;
  for (size_t i = 0; !found && i < sizeof systems / sizeof *systems; i++) {
    void *library = dlopen(systems[i][0], RTLD_LAZY | RTLD_NOLOAD);
    if (!library) continue;
    void *(*context)(void) = (void *(*)(void))dlsym(library, systems[i][1]);
    void *(*look_up)(const char *) = (void *(*)(const char *))dlsym(library, systems[i][2]);
    if (context && look_up && context()) found = look_up(name);
    dlclose(library);
  }
  return found;
}

/* Makes the call of OpenGL that the simulator sends next, and answers whether it could, and the result. */
static void answer_opengl(int line) {
  typedef word function(word, word, word, word, word, word, word, word, word, word, word, word, word, word, word);
  struct {
    char name[64];
    word a[15];
  } call;
  receive(line, &call, sizeof call, "");
  function *found = (function *)find_opengl_function(call.name);
  word *a = call.a, answer[2] = {found != NULL, 0};
  if (found) answer[1] = found(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14]);
  send_bytes(line, (const char *)answer, sizeof answer);
}

/* Whether this is a thread that runs callbacks. */
static __thread int is_listener;

/* Runs each function that the simulator names on this socket, and says when it has returned. */
static void *listen_for_callbacks(void *socket) {
  int line = (int)(intptr_t)socket;
  struct {
    void (*function)(word, word, word);
    word arguments[3];
  } callback;
  is_listener = 1;
  for (;;) {
    receive(line, &callback, sizeof callback, "");
    callback.function(callback.arguments[0], callback.arguments[1], callback.arguments[2]);
    send_bytes(line, "", 1);
  }
}

static void start_listener(int socket) {
  pthread_t thread;
  void *argument = (void *)(intptr_t)socket; /* NOLINT(performance-no-int-to-ptr) */
  if (pthread_create(&thread, NULL, listen_for_callbacks, argument) != 0) lose_simulator();
  pthread_detach(thread);
}

static struct request converse(int line, const struct call *call) {
  send_bytes(line, (const char *)call, sizeof *call);
  for (;;) {
    struct request request;
    int file = receive_request(line, &request);
    switch (request.kind) {
      case READ: answer_read(line, request.address, request.bytes); break;
      case WRITE: receive(line, request.address, request.bytes, call->name); break;
      case PRINT: print(line, request.bytes); break;
      case MAP: answer_map(line, request.address, request.bytes, file); break;
      case UNMAP: munmap(request.address, request.bytes); break;
      case FORGET: madvise(request.address, request.bytes, MADV_DONTNEED); break;
      case ALIAS: answer_alias(line, request.address, request.bytes); break;
      case LISTEN: start_listener(file); break;
      case OPENGL: answer_opengl(line); break;
      default: return request;
    }
  }
}

static void before_fork(void) { pthread_mutex_lock(&lock); }

static void in_parent(void) { pthread_mutex_unlock(&lock); }

static void in_child(void) {
  while (lines) {
    struct line *first = lines;
    lines = first->next;
    close(first->socket);
    free(first);
  }
  calls_under_way = 0;
  forget_calls();
  pthread_mutex_unlock(&lock);
}

static struct line *connect_to_simulator(void) {
  const char *path = getenv(SOCKET_VARIABLE);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  for (size_t i = 0; path && path[i] && i + 1 < sizeof address.sun_path; i++) {
    address.sun_path[i] = path[i];
  }
  int opened = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct line *line = malloc(sizeof *line);
  if (!path || !line || connect(opened, (struct sockaddr *)&address, sizeof address) != 0) {
    fputs("error: this program has no GPU\n  help: run it with `fermisim exec`\n", stderr);
    _exit(2);
  }
  if (process == 0) pthread_atfork(before_fork, in_parent, in_child);
  word is_another_line = lines != NULL;
  struct call hello = {"hello", 0, {FERMISIM_ABI, process, is_another_line, object_header()}, 0};
  process = converse(opened, &hello).result;
  *line = (struct line){opened, 0, lines};
  return lines = line;
}

static struct line *begin_call(void) {
  pthread_mutex_lock(&lock);
  if (calls_under_way == 0) stop_clocks();
  calls_under_way++;
  struct line *line = lines;
  while (line && line->is_busy) line = line->next;
  if (!line) line = connect_to_simulator();
  line->is_busy = 1;
  pthread_mutex_unlock(&lock);
  return line;
}

static void end_call(struct line *line, word waited, int64_t thread_time_before) {
  pthread_mutex_lock(&lock);
  line->is_busy = 0;
  restart_clocks(waited, thread_time_before);
  calls_under_way--;
  pthread_mutex_unlock(&lock);
}

/* Whether this thread is in `forward`, which a signal's handler must then not enter. */
static __thread volatile int is_calling;

#define FORWARD(name, ...) \
  forward((struct call){name, 0, {__VA_ARGS__}, (word)__builtin_return_address(0)})

static int forward(struct call call) {
  int saved_errno = errno, cancellation;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  is_calling = 1;
  int64_t thread_time_before = thread_time();
  struct line *line = begin_call();
  call.thread = is_listener ? 0 : (word)syscall(SYS_gettid);
  struct request answer = converse(line->socket, &call);
  end_call(line, answer.waited, thread_time_before);
  is_calling = 0;
  pthread_setcancelstate(cancellation, NULL);
  errno = saved_errno;
  return (int)answer.result;
}

#ifdef FERMISIM_PATH
#include <link.h>
#include <sys/auxv.h>

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden"))); /* NOLINT */

/* Whether this is in the program, or in a library that is loaded with it. The loader lists those
   before itself. */
static int is_loaded_at_start(void) {
  if (getauxval(AT_PHDR) == (word)&__ehdr_start + __ehdr_start.e_phoff) return 1;
  struct link_map *file = NULL;
  void *program = dlopen(NULL, RTLD_LAZY);
  if (program) dlinfo(program, RTLD_DI_LINKMAP, (void *)&file);
  for (; file && file->l_addr != getauxval(AT_BASE); file = file->l_next) {
    if (file->l_addr == (word)&__ehdr_start) return 1;
  }
  return 0;
}

/* A program that is started directly starts again under the simulator. A library that is opened
   later must not do that to a program that is already running. */
__attribute__((constructor(101))) static void start_simulator(int count, char **arguments) {
  if (getenv(SOCKET_VARIABLE) || !is_loaded_at_start()) return;
  char **command = calloc(count + 5, sizeof *command);
  char *program = realpath("/proc/self/exe", NULL);
  if (command && program) {
    command[0] = "fermisim", command[1] = "exec", command[2] = "--started-directly";
    command[3] = program, command[4] = "--";
    for (int i = 1; i < count; i++) command[4 + i] = arguments[i];
    execv(FERMISIM_PATH, command);
    execvp("fermisim", command);
  }
  free(command);
  free(program);
}
#endif

/* The host's clocks, as they would read beside a real GPU: the program's own time, plus the
   simulated time for which its calls held it up. These functions stand in for the C library's.
   They are weak, since a program may have a `time` or a `sleep` of its own. */
#ifndef SOCKET_VARIABLE /* Compiled alone, as by a linter. */
#include "connection.c" /* NOLINT(bugprone-suspicious-include) */
#endif
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses) */
#define STAND_IN EXPORT __attribute__((weak))
/* Declares `real`, the function of that name that ours hides. */
#define FIND_REAL(name)                \
  static _Atomic(__typeof(&name)) real; \
  if (!real) real = (__typeof(&name))find_next(#name)

enum { MICROSECOND = 1000, SECOND = 1000000000, KNOWN_CLOCKS = 12 };
/* What the simulator says for the time waited, under `--real-clocks`. */
#define REAL_CLOCKS (~(word)0)

/* All times are in nanoseconds. A shift is what is added to the system's clocks of one kind. */
static _Atomic int64_t wall_shift, process_shift;
static __thread int64_t thread_shift;
/* The latest that each clock has shown. While one thread waits, another may see time pass. */
static _Atomic int64_t shown[KNOWN_CLOCKS];
/* The monotonic clock as the calls that are under way found it, and the simulator's last word. */
static int64_t stopped_at;
static word waited_so_far;

static void *find_next(const char *name) {
  /* Older C libraries would give the condition variables of 2002. */
  void *versioned = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
  return versioned ? versioned : dlsym(RTLD_NEXT, name);
}

static int64_t from_timespec(const struct timespec *time) { return time->tv_sec * (int64_t)SECOND + time->tv_nsec; }

static struct timespec to_timespec(int64_t time) { return (struct timespec){time / SECOND, time % SECOND}; }

static struct timeval to_timeval(int64_t time) { return (struct timeval){time / SECOND, time % SECOND / MICROSECOND}; }

static int read_system_clock(clockid_t clock, struct timespec *time) {
  FIND_REAL(clock_gettime);
  return real ? real(clock, time) : (int)syscall(SYS_clock_gettime, clock, time);
}

static int64_t system_time(clockid_t clock) {
  struct timespec time = {0, 0};
  read_system_clock(clock, &time);
  return from_timespec(&time);
}

static int64_t thread_time(void) { return system_time(CLOCK_THREAD_CPUTIME_ID); }

static int64_t shift_of(clockid_t clock) {
  if (clock == CLOCK_THREAD_CPUTIME_ID) return thread_shift;
  if (clock == CLOCK_PROCESS_CPUTIME_ID) return process_shift;
  return clock >= 0 && clock < KNOWN_CLOCKS ? wall_shift : 0;
}

/* `time`, or whatever later time the clock has shown already. */
static int64_t never_back(clockid_t clock, int64_t time) {
  int64_t latest = shown[clock];
  while (time > latest && !atomic_compare_exchange_weak(&shown[clock], &latest, time)) {
  }
  return time > latest ? time : latest;
}

static int64_t monotonic_time(void) { return never_back(CLOCK_MONOTONIC, system_time(CLOCK_MONOTONIC) + wall_shift); }

static int64_t shifted(clockid_t clock, int64_t time) {
  if (calls_under_way > 0) monotonic_time();
  time += shift_of(clock);
  return clock >= 0 && clock < KNOWN_CLOCKS && clock != CLOCK_THREAD_CPUTIME_ID ? never_back(clock, time) : time;
}

static int64_t program_time(clockid_t clock) { return shifted(clock, system_time(clock)); }

static void stop_clocks(void) { stopped_at = monotonic_time(); }

/* The real runtime spins while it waits, so the wait counts as the processor's time too. */
static void restart_clocks(word waited, int64_t thread_time_before) {
  if (waited == REAL_CLOCKS) return;
  int64_t wait = waited > waited_so_far ? (int64_t)(waited - waited_so_far) : 0;
  int64_t gained = wait - (thread_time() - thread_time_before);
  waited_so_far += wait, process_shift += gained, thread_shift += gained;
  stopped_at = never_back(CLOCK_MONOTONIC, stopped_at + wait);
  wall_shift = stopped_at - system_time(CLOCK_MONOTONIC);
}

/* A child starts with no processor time, and is a new process to the simulator. */
static void forget_calls(void) {
  waited_so_far = 0, process_shift = 0, thread_shift = 0, shown[CLOCK_PROCESS_CPUTIME_ID] = 0;
}

STAND_IN int clock_gettime(clockid_t clock, struct timespec *time) {
  int status = read_system_clock(clock, time);
  if (status == 0) *time = to_timespec(shifted(clock, from_timespec(time)));
  return status;
}

STAND_IN int gettimeofday(struct timeval *restrict time, void *restrict zone) {
  /* The C library's header promises that it is not null, but the system allows that. */
  struct timeval *volatile wanted = time;
  if (wanted) *wanted = to_timeval(program_time(CLOCK_REALTIME));
  return zone ? (int)syscall(SYS_gettimeofday, NULL, zone) : 0;
}

STAND_IN int timespec_get(struct timespec *time, int base) {
  if (base == TIME_UTC) *time = to_timespec(program_time(CLOCK_REALTIME));
  return base == TIME_UTC ? base : 0;
}

STAND_IN time_t time(time_t *copy) {
  time_t seconds = program_time(CLOCK_REALTIME) / SECOND;
  if (copy) *copy = seconds;
  return seconds;
}

STAND_IN clock_t clock(void) { return program_time(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC); }

/* Once calls have been made, all processor time counts as the user's. */
STAND_IN int getrusage(__rusage_who_t who, struct rusage *usage) {
  int status = (int)syscall(SYS_getrusage, who, usage);
  if (status == 0 && who != RUSAGE_CHILDREN && process_shift != 0) {
    usage->ru_utime = to_timeval(program_time(who == RUSAGE_SELF ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID));
    usage->ru_stime = to_timeval(0);
  }
  return status;
}

STAND_IN clock_t times(struct tms *usage) {
  int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
  syscall(SYS_times, usage);
  if (usage && process_shift != 0) {
    usage->tms_utime = program_time(CLOCK_PROCESS_CPUTIME_ID) / tick, usage->tms_stime = 0;
  }
  return program_time(CLOCK_MONOTONIC) / tick;
}

/* A deadline by the program's clock, as the system's will show it. */
static struct timespec for_system(clockid_t clock, const struct timespec *deadline) {
  int64_t seconds = deadline->tv_sec;
  int is_ordinary = seconds >= 0 && seconds < INT64_MAX / SECOND / 2 && (word)deadline->tv_nsec < SECOND;
  if (!is_ordinary) return *deadline;
  int64_t time = from_timespec(deadline) - shift_of(clock);
  return to_timespec(time > 0 ? time : 0);
}

/* A real GPU would work while the program sleeps, so the simulator is told. */
static void announce_sleep(int64_t duration) {
  if (lines && !is_calling && !is_listener && calls_under_way == 0 && duration > 0) forward((struct call){"sleep", 0, {duration}});
}

STAND_IN int clock_nanosleep(clockid_t clock, int flags, const struct timespec *wanted, struct timespec *left) {
  FIND_REAL(clock_nanosleep);
  struct timespec time = *wanted;
  int is_deadline = flags & TIMER_ABSTIME;
  if (time.tv_sec < INT32_MAX * 2L) announce_sleep(from_timespec(&time) - (is_deadline ? program_time(clock) : 0));
  if (is_deadline) time = for_system(clock, &time);
  if (real) return real(clock, flags, &time, left);
  return syscall(SYS_clock_nanosleep, clock, flags, &time, left) == 0 ? 0 : errno;
}

STAND_IN int nanosleep(const struct timespec *duration, struct timespec *left) {
  int error = clock_nanosleep(CLOCK_MONOTONIC, 0, duration, left);
  if (error) errno = error;
  return error ? -1 : 0;
}

STAND_IN int usleep(useconds_t microseconds) {
  struct timespec duration = to_timespec((int64_t)microseconds * MICROSECOND);
  return nanosleep(&duration, NULL);
}

STAND_IN unsigned sleep(unsigned seconds) {
  struct timespec left = {seconds, 0};
  return nanosleep(&left, &left) == 0 ? 0 : (unsigned)left.tv_sec;
}

/* Stands in for a function that waits until `deadline` by `clock`. `parameters` are all of its
   own, and the rest of the macro's arguments are what it passes on before the deadline. */
#define WITH_DEADLINE(name, clock, parameters, ...)             \
  STAND_IN int name parameters {                                \
    FIND_REAL(name);                                            \
    struct timespec translated = for_system(clock, deadline);   \
    return real(__VA_ARGS__, &translated);                      \
  }
#define DEADLINE const struct timespec *deadline

WITH_DEADLINE(pthread_cond_timedwait, CLOCK_REALTIME, (pthread_cond_t *c, pthread_mutex_t *m, DEADLINE), c, m)
WITH_DEADLINE(pthread_mutex_timedlock, CLOCK_REALTIME, (pthread_mutex_t *m, DEADLINE), m)
WITH_DEADLINE(pthread_rwlock_timedrdlock, CLOCK_REALTIME, (pthread_rwlock_t *l, DEADLINE), l)
WITH_DEADLINE(pthread_rwlock_timedwrlock, CLOCK_REALTIME, (pthread_rwlock_t *l, DEADLINE), l)
WITH_DEADLINE(sem_timedwait, CLOCK_REALTIME, (sem_t *s, DEADLINE), s)
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 30
WITH_DEADLINE(pthread_cond_clockwait, by, (pthread_cond_t *c, pthread_mutex_t *m, clockid_t by, DEADLINE), c, m, by)
WITH_DEADLINE(pthread_mutex_clocklock, by, (pthread_mutex_t *m, clockid_t by, DEADLINE), m, by)
WITH_DEADLINE(pthread_rwlock_clockrdlock, by, (pthread_rwlock_t *l, clockid_t by, DEADLINE), l, by)
WITH_DEADLINE(pthread_rwlock_clockwrlock, by, (pthread_rwlock_t *l, clockid_t by, DEADLINE), l, by)
WITH_DEADLINE(sem_clockwait, by, (sem_t *s, clockid_t by, DEADLINE), s, by)
#endif

/* libstdc++'s `std::future` gives its deadline straight to the system, in these two functions. */
#define FUTURE_WAIT(name, symbol)                                                                  \
  STAND_IN _Bool name(void *self, unsigned *flag, unsigned value, _Bool is_timed, long seconds,    \
                      long nanoseconds) __asm__(symbol);                                           \
  _Bool name(void *self, unsigned *flag, unsigned value, _Bool is_timed, long seconds, long nanoseconds) { \
    struct timespec deadline = for_system(CLOCK_MONOTONIC, &(struct timespec){seconds, nanoseconds}); \
    return ((__typeof(&name))find_next(symbol))(self, flag, value, is_timed, deadline.tv_sec, deadline.tv_nsec); \
  }
#define FUTEX_CLASS "_ZNSt28__atomic_futex_unsigned_base"
#define FUTEX_PARAMETERS "EPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE"

FUTURE_WAIT(future_wait, FUTEX_CLASS "19_M_futex_wait_until" FUTEX_PARAMETERS)
FUTURE_WAIT(future_wait_steady, FUTEX_CLASS "26_M_futex_wait_until_steady" FUTEX_PARAMETERS)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses) */

#include "CText.h"

#include "tric/Emit/Header.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace tric::emit {
namespace {

constexpr StringRef keywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t "
    "char8_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default defined delete do double dynamic_cast else enum explicit "
    "export extern false float for friend goto if inline int long mutable namespace new noexcept "
    "not not_eq nullptr operator or or_eq private protected public register reinterpret_cast "
    "requires restrict return short signed sizeof static static_assert static_cast struct switch "
    "template this thread_local throw true try typedef typeid typename typeof typeof_unqual union "
    "unsigned using virtual void volatile wchar_t while xor xor_eq";

constexpr StringRef macros =
    "BUFSIZ EOF FILE INFINITY NAN NULL complex errno i386 imaginary linux noreturn stderr stdin "
    "stdout unix va_list";

/// Each also has forms that end in `f` and `l`.
constexpr StringRef mathFunctions =
    "acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh cbrt "
    "ccos ccosh ceil cexp cimag clog conj copysign cos cosh cpow cproj creal csin csinh csqrt ctan "
    "ctanh drem erf erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp "
    "gamma "
    "hypot ilogb isinf isnan j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint "
    "lround modf nan nearbyint nextafter nextdown nexttoward nextup pow remainder remquo rint "
    "round roundeven scalb scalbln scalbn significand sin sincos sinh sqrt tan tanh tgamma trunc "
    "y0 y1 yn fadd fsub fmul fdiv ffma fsqrt dadd dsub dmul ddiv canonicalize acospi asinpi "
    "atan2pi atanpi compoundn cospi exp10m1 exp2m1 fmaximum fminimum fromfp llogb log10p1 log2p1 "
    "logp1 pown powr rootn rsqrt sinpi tanpi";

/// The rest of the standard library, and what glibc's standard headers and unistd.h add to it.
constexpr StringRef libraryFunctions =
    "a64l abort abs access acct alarm aligned_alloc alloca asctime asprintf assert at_quick_exit "
    "atexit atof atoi atol atoll basename bcmp bcopy brk bsearch btowc bzero call_once calloc "
    "chdir "
    "chown clearenv clearerr clock clone close crypt ctermid ctime daemon daylight difftime div "
    "dladdr dlclose dlerror dlopen dlsym dprintf drand48 dup dup2 ecvt erand48 execl execv exit "
    "fclose fcvt fdopen feof ferror fflush ffs ffsl ffsll fgetc fgetpos fgets fileno fopen fork "
    "fpclassify fprintf fputc fputs fread free freopen fscanf fseek fsetpos fsync ftell fwrite "
    "gcvt "
    "getc getchar getcpu getcwd getdate getdelim getenv getline getopt getpid gets getw gmtime "
    "imaxabs imaxdiv index initstate isalnum isalpha isascii isatty isblank iscntrl isdigit "
    "isfinite isgraph isgreater isgreaterequal isless islessequal islessgreater islower isnormal "
    "isprint ispunct isspace isunordered isupper isxdigit iszero kill labs ldiv link llabs lldiv "
    "localeconv localtime longjmp lrand48 lseek malloc mblen mbstowcs mbtowc memccpy memchr memcmp "
    "memcpy memmem memmove mempcpy memset mkstemp mktemp mktime mmap nanosleep nice offsetof open "
    "pause pclose perror pipe poll popen pread printf pselect putc putchar putenv puts putw pwrite "
    "qsort quick_exit raise rand rand_r random read realloc realpath remove rename rewind rindex "
    "rmdir scanf select setbuf setenv setjmp setlocale setstate setvbuf signal signbit sleep "
    "snprintf sprintf srand srand48 srandom sscanf stpcpy strcasecmp strcat strchr strcmp strcoll "
    "strcpy strcspn strdup strerror strftime strlen strncasecmp strncat strncmp strncpy strndup "
    "strnlen strpbrk strrchr strsep strspn strstr strtod strtof strtok strtol strtold strtoll "
    "strtoul strtoull strxfrm swab sync sysconf system time timegm timezone tmpfile tmpnam toascii "
    "tolower toupper truncate tzset uint ulong ungetc unlink unsetenv unshare ushort usleep va_arg "
    "va_copy va_end va_start valloc vfprintf vprintf vsnprintf vsprintf wait wcscmp wcscpy wcslen "
    "wcstombs wctob wctomb write";

/// From glibc's other headers. With `--emit-c`, an entry point would silently replace one of these
/// for the whole program, the CUDA driver included.
constexpr StringRef systemFunctions =
    "accept accept4 arc4random backtrace bind chmod chroot closedir closelog connect creat "
    "dirname dup3 environ err error errx eventfd execle execlp execve execvp fallocate fchmod "
    "fchown fcntl fdatasync feclearexcept fegetenv fegetround feraiseexcept fesetenv fesetround "
    "fetestexcept flock fnmatch fseeko fstat ftello ftok ftruncate ftw getaddrinfo getauxval "
    "getegid getentropy geteuid getgid gethostname getloadavg getpagesize getppid getpriority "
    "getrandom getrlimit getrusage getsockopt gettext gettid gettimeofday getuid glob hsearch "
    "htonl htons iconv ioctl lfind listen lockf login logout lsearch lstat madvise memalign "
    "memrchr mincore mkdir mkdtemp mkfifo mknod mlock mount mprotect mrand48 mremap msync munlock "
    "munmap nftw ntohl ntohs openat opendir openlog optarg optind pipe2 ppoll prctl ptrace "
    "readahead readdir readlink readv reallocarray reboot recv recvfrom recvmsg regcomp regexec "
    "revoke sbrk scandir semctl semget semop send sendfile sendmsg sendto setsockopt shmat shmctl "
    "shmdt shmget shutdown sigaction signgam sigprocmask sigset socket socketpair splice stat "
    "statfs statvfs strptime symlink syscall sysinfo syslog tee tfind times totalorder towlower "
    "towupper tsearch twalk umask umount uname utime vfork vfscanf vscanf vsscanf waitpid warn "
    "warnx wmemcpy wmemset wprintf writev";

bool lists(StringRef words, StringRef name) {
  return llvm::is_contained(llvm::split(words, ' '), name);
}

bool isLibraryFunction(StringRef name) {
  bool suffixed = name.ends_with('f') || name.ends_with('l');
  return lists(libraryFunctions, name) || lists(systemFunctions, name) ||
         lists(mathFunctions, name) || (suffixed && lists(mathFunctions, name.drop_back())) ||
         name.starts_with("pthread_") || name.starts_with("posix_");
}

bool isTricName(StringRef name) { return name.starts_with_insensitive("tric_"); }

/// Whether these bytes start one of Unicode's direction controls, which compilers warn about.
bool isDirectionControl(StringRef text) {
  StringRef next = text.take_front(3);
  return (next >= "\u202A" && next <= "\u202E") || (next >= "\u2066" && next <= "\u2069");
}

} // namespace

bool isReservedInC(StringRef name) {
  bool isImplementations =
      name.size() > 1 && name[0] == '_' && (name[1] == '_' || llvm::isUpper(name[1]));
  bool isType = name.ends_with("_t") && (name.contains("int") || name.contains("size"));
  return lists(keywords, name) || lists(macros, name) || isImplementations || isType ||
         isTricName(name);
}

std::optional<std::string> objectionToCName(const std::string &name,
                                            const std::vector<std::string> &allNames) {
  if (name.empty() || llvm::isDigit(name[0]) ||
      !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return "it is not a C identifier";
  if (lists(keywords, name))
    return "it is a keyword of C or C++";
  if (isLibraryFunction(name))
    return "the C library has that name";
  if (isTricName(name + "_"))
    return "names that start with 'tric_' belong to the runtime";
  if (isReservedInC(name) || name == "main" || name == "std")
    return "C or C++ reserves that name";
  for (const std::string &other : allNames)
    for (const char *suffix : {"_args", "_launch", "_preload"})
      if (name == other + suffix)
        return "the header uses that name for the entry point '" + other + "'";
  return std::nullopt;
}

std::string stringLiteral(StringRef text) {
  constexpr size_t maxBytes = 700;
  size_t length = std::min(text.size(), maxBytes);
  while (length && length < text.size() && (text[length] & 0xC0) == 0x80)
    --length;
  std::string literal = "\"";
  for (unsigned char c : text.take_front(length)) {
    // Two question marks could start a trigraph.
    if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?'))
      literal += {'\\', static_cast<char>(c)};
    else if (llvm::isPrint(c))
      literal += static_cast<char>(c);
    else
      literal += {'\\', llvm::hexdigit(c >> 6), llvm::hexdigit(c >> 3 & 7), llvm::hexdigit(c & 7)};
  }
  return literal + (length < text.size() ? "...\"" : "\"");
}

std::string comment(StringRef text) {
  std::string result = "/* ";
  for (text = text.trim(); !text.empty(); text = text.drop_front()) {
    char c = text.front(), last = result.back();
    // A space breaks up what would open or close a comment, or make a trigraph.
    if ((last == '*' && c == '/') || (last == '/' && c == '*') || (last == '?' && c == '?'))
      result += ' ';
    if (c == '\n')
      result += "\n   ";
    else if (isDirectionControl(text))
      text = text.drop_front(2);
    else
      result += static_cast<unsigned char>(c) < ' ' || c == 0x7F ? ' ' : c;
  }
  return result + " */\n";
}

} // namespace tric::emit

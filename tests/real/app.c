// The workload of the tests on real nodes, and their pause container.
//
//   app                 waits for SIGTERM
//   app SECONDS         answers HTTP on port 8080, and goes on for so long after SIGTERM
//   app sleep SECONDS   ends with 0 after so long
//
// `GET /finish` ends it with 0, as a Job that is done. A signal ends it with 143.
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char FINISH[] = "GET /finish ";
static const char REPLY[] = "HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n";
static unsigned serve_on_seconds;

static void on_signal(int number) {
  if (number == SIGALRM || serve_on_seconds == 0) _exit(128 + SIGTERM);
  alarm(serve_on_seconds);
}

static int serve(void) {
  struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(8080)};
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (struct sockaddr *)&any, sizeof any) != 0) return 1;
  if (listen(listener, SOMAXCONN) != 0) return 1;
  while (1) {
    char request[1024] = "";
    int connection = accept(listener, NULL, NULL);
    if (recv(connection, request, sizeof request, 0) > 0)
      send(connection, REPLY, strlen(REPLY), MSG_NOSIGNAL);
    close(connection);
    if (strncmp(request, FINISH, strlen(FINISH)) == 0) return 0;
  }
}

int main(int count, char **arguments) {
  signal(SIGTERM, on_signal);
  signal(SIGALRM, on_signal);
  while (count == 1) pause();
  if (count == 3) return sleep(atoi(arguments[2]));
  serve_on_seconds = atoi(arguments[1]);
  return serve();
}

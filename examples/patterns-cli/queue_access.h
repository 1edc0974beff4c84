/* What the queue commands share: the handle, failures, payloads, and advice to run a command. */
#ifndef CLI_QUEUE_ACCESS_H
#define CLI_QUEUE_ACCESS_H

#include "command.h"

typedef int queue_action(pat_client *db, const pat_queue *queue, const request *asked);

/* Calls act with the queue that the first operand names. Returns the exit code. */
int with_queue(pat_client *db, const request *asked, queue_action *act);

/* As report_error(), but for a queue that needs repair it gives the command to run. */
int report_queue_error(const request *asked, const pat_error *err);

/* As perform(), with report_queue_error(). */
int perform_on_queue(pat_client *db, const request *asked, pat_op op);

/* Sets *payload to operand, or to all of standard input if that is "-". Returns the exit code. */
int read_payload(const request *asked, const char *operand, pat_str *payload);

/* "patterns-cli queue WORDS NAME", as it can be pasted into a shell. */
const char *queue_command_line(const request *asked, const char *words);

#endif

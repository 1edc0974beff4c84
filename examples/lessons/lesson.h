/* What the lessons share. Any failure ends the program, so that each reads straight through. */
#ifndef LESSON_H
#define LESSON_H

#include <inttypes.h>
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

extern pat_client *db;
extern pat_error err;

/* Prints the title and connects to REDIS_URL, which must name an empty server. */
void lesson_begin(const char *title);

/* Prints the conclusion, and returns the exit code. */
int lesson_end(const char *moral);

/* Prints the statement if it is true, and otherwise fails the lesson. */
void claim(bool holds, const char *statement);

void run(pat_op op);

/* Returns a handle that was made with &err, unless that failed. */
void *made(void *handle);

/* Sends a plain command of up to three words that yields a number. NULL ends the words. */
int64_t command(const char *name, const char *first, const char *second);

/* Runs work in a process of its own, which may go on using db. */
pid_t spawn(void (*work)(void));

/* Waits for the process. Returns its exit code, or the negated signal that ended it. */
int await(pid_t process);

void sleep_ms(int ms);

#endif

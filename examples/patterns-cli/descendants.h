/* The processes below this one, also those that left its group or session. It needs Linux:
 * elsewhere none are adopted or found. */
#ifndef CLI_DESCENDANTS_H
#define CLI_DESCENDANTS_H

/* Makes this process the parent of any orphan below it, so that none can slip away. */
void descendants_adopt(void);

void descendants_signal(int signal_number);

/* Kills them all, and returns once they are gone. */
void descendants_kill(void);

/* Asks the kernel to kill this process when its parent dies. */
void die_with_parent(void);

#endif

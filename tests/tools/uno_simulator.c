/* Runs an Uno's firmware under simavr, in step with CLOCK_MONOTONIC, and sleeps when it does.
 *
 * Usage: uno_simulator FIRMWARE.elf [lockstep]
 * Prints "port PATH" for the UART's pseudo-terminal, and "edge PIN LEVEL SECONDS" for each output.
 * Obeys lines on standard input in order, answers each with "done", and ends with them:
 *   set PIN LEVEL    drive an input
 *   wait US          let that much simulated time pass before the next line
 *   skip US          run that much at full speed, ahead of the wall clock for good
 *   reset [HEX]      start afresh, keeping the EEPROM or replacing it
 *   eeprom           answers "done HEX"
 * In lockstep, time starts at 0 and passes only in this command, so a run is the same every time:
 *   step US [HEX]    run that much while these bytes reach the UART; answers "done HEX" with its own
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pty.h>
#include <simavr/avr_eeprom.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MHZ = 16, EEPROM_BYTES = 1024, PINS = 20, FIRST_OUTPUT = 4, LAST_OUTPUT = 13 };
enum { SLICE_MS = 2, MOST_STEP_BYTES = 1024, BYTE_US = 87 };

static elf_firmware_t firmware;
static avr_t *chip;
static uint8_t eeprom[EEPROM_BYTES], levels[PINS];
static uint8_t step_output[MOST_STEP_BYTES];
static int wire, uart_is_full, alarm_rang, lockstep, step_output_bytes;
static double started_s, skipped_s;

static double wall_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static double chip_s(void) { return started_s + chip->cycle / (MHZ * 1e6); }
static double behind_s(void) { return wall_s() + skipped_s - chip_s(); }
static int is_output(int pin) { return pin >= FIRST_OUTPUT && pin <= LAST_OUTPUT; }
static char port_of(int pin) { return pin < 8 ? 'D' : pin < 14 ? 'B' : 'C'; }
static int bit_of(int pin) { return pin < 14 ? pin % 8 : pin - 14; }

static avr_irq_t *pin_irq(int pin) {
  return avr_io_getirq(chip, AVR_IOCTL_IOPORT_GETIRQ(port_of(pin)), bit_of(pin));
}

static avr_irq_t *uart_irq(int which) {
  return avr_io_getirq(chip, AVR_IOCTL_UART_GETIRQ('0'), which);
}

static void on_output(avr_irq_t *irq, uint32_t value, void *number) {
  long pin = (long)number;
  if (levels[pin] != (value & 1)) printf("edge %ld %d %.6f\n", pin, value & 1, chip_s());
  levels[pin] = value & 1;
}

static void on_sent(avr_irq_t *irq, uint32_t value, void *unused) {
  uint8_t sent = value;
  if (lockstep && step_output_bytes < MOST_STEP_BYTES) step_output[step_output_bytes++] = sent;
  if (write(wire, &sent, 1) < 0) return; /* nobody listens, so it is lost as on a real wire */
}

static void on_flow(avr_irq_t *irq, uint32_t value, void *full) { uart_is_full = full != NULL; }
static void on_sleep(avr_t *avr, avr_cycle_count_t cycles) {} /* main() keeps the pace */

static avr_cycle_count_t on_alarm(avr_t *avr, avr_cycle_count_t when, void *unused) {
  alarm_rang = 1;
  return when + 1; /* or simavr would sleep on, to its next timer */
}

static void drive(int pin, int level) {
  /* As an external level too, which wins over the firmware's pull-up. */
  avr_ioport_external_t external = {.name = port_of(pin)};
  levels[pin] = level;
  for (int other = 2; other < PINS; other++) {
    if (is_output(other) || port_of(other) != port_of(pin)) continue;
    external.mask |= 1 << bit_of(other);
    external.value |= levels[other] << bit_of(other);
  }
  avr_ioctl(chip, AVR_IOCTL_IOPORT_SET_EXTERNAL(port_of(pin)), &external);
  avr_raise_irq(pin_irq(pin), level);
}

static void move_eeprom(uint32_t request) {
  avr_ioctl(chip, request, &(avr_eeprom_desc_t){.ee = eeprom, .size = EEPROM_BYTES});
}

static void power_on(void) {
  uint32_t no_flags = 0;
  chip = avr_make_mcu_by_name("atmega328p");
  avr_init(chip);
  avr_load_firmware(chip, &firmware);
  chip->sleep = on_sleep;
  move_eeprom(AVR_IOCTL_EEPROM_SET);
  uart_is_full = 0;
  avr_ioctl(chip, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
  avr_irq_register_notify(uart_irq(UART_IRQ_OUTPUT), on_sent, NULL);
  avr_irq_register_notify(uart_irq(UART_IRQ_OUT_XON), on_flow, NULL);
  avr_irq_register_notify(uart_irq(UART_IRQ_OUT_XOFF), on_flow, &uart_is_full);
  for (long pin = 2; pin < PINS; pin++) {
    if (is_output(pin)) avr_irq_register_notify(pin_irq(pin), on_output, (void *)pin);
    else drive(pin, levels[pin]);
  }
}

static void run_for(long us) {
  alarm_rang = 0;
  avr_cycle_timer_register(chip, us * MHZ, on_alarm, NULL);
  for (avr_cycle_count_t end = chip->cycle + us * MHZ; !alarm_rang && chip->cycle < end;) {
    int state = avr_run(chip);
    if (state == cpu_Done || state == cpu_Crashed) exit(1);
  }
  avr_cycle_timer_cancel(chip, on_alarm, NULL);
}

/* Catches up before it takes bytes, so a busy machine cannot make a late grant look fresh. */
static void catch_up(long most_us) {
  long behind_us = behind_s() * 1e6;
  if (behind_us > 0) run_for(behind_us < most_us ? behind_us : most_us);
  for (uint8_t next; !uart_is_full && behind_s() < 0.1 && read(wire, &next, 1) == 1;)
    avr_raise_irq(uart_irq(UART_IRQ_INPUT), next);
}

static void keep_pace_for(long us) {
  for (double end_s = chip_s() + us * 1e-6; (us = (end_s - chip_s()) * 1e6) > 0; catch_up(us))
    if (behind_s() * 1e6 < us) usleep(us < SLICE_MS * 1000 ? us : SLICE_MS * 1000);
}

static void reset(const char *hex) {
  move_eeprom(AVR_IOCTL_EEPROM_GET);
  for (int i = 0; i < EEPROM_BYTES && sscanf(hex + 2 * i, "%2hhx", eeprom + i) == 1;) i++;
  for (long pin = FIRST_OUTPUT; pin <= LAST_OUTPUT; pin++) on_output(NULL, 0, (void *)pin);
  started_s = chip_s();
  avr_terminate(chip);
  power_on();
  keep_pace_for(25000); /* through setup() */
}

static void step(long us, const char *hex) {
  avr_cycle_count_t end = chip->cycle + us * MHZ;
  for (uint8_t next; sscanf(hex, "%2hhx", &next) == 1; hex += 2) {
    while (uart_is_full) run_for(BYTE_US);
    avr_raise_irq(uart_irq(UART_IRQ_INPUT), next);
  }
  if (chip->cycle < end) run_for((end - chip->cycle) / MHZ + 1);
}

static void answer(const uint8_t *bytes, int count) {
  printf("done ");
  while (count--) printf("%02x", *bytes++);
  puts("");
}

static void obey(const char *command) {
  long first, second;
  int used;
  if (sscanf(command, "set %ld %ld", &first, &second) == 2) {
    drive(first, second);
  } else if (sscanf(command, "wait %ld", &first) == 1) {
    keep_pace_for(first);
  } else if (sscanf(command, "skip %ld", &first) == 1) {
    run_for(first);
    skipped_s += first * 1e-6;
  } else if (!strncmp(command, "reset", 5)) {
    reset(command + 6);
  } else if (!strcmp(command, "eeprom\n")) {
    move_eeprom(AVR_IOCTL_EEPROM_GET);
    answer(eeprom, EEPROM_BYTES);
    return;
  } else if (sscanf(command, "step %ld %n", &first, &used) == 1) {
    step(first, command + used);
    answer(step_output, step_output_bytes);
    step_output_bytes = 0;
    return;
  } else {
    exit(2);
  }
  puts("done");
}

int main(int argc, char **argv) {
  struct termios raw = {0};
  int far_end;
  cfmakeraw(&raw);
  lockstep = argc == 3;
  if (argc < 2 || elf_read_firmware(argv[1], &firmware)) return 2;
  if (openpty(&wire, &far_end, NULL, &raw, NULL)) return 2;
  fcntl(wire, F_SETFL, O_NONBLOCK);
  setvbuf(stdout, NULL, _IOLBF, 0);
  setvbuf(stdin, NULL, _IONBF, 0); /* so that poll() sees every line */

  firmware.frequency = MHZ * 1000000;
  memset(eeprom, 0xFF, sizeof eeprom);
  for (int pin = 0; pin < PINS; pin++) levels[pin] = !is_output(pin);
  started_s = lockstep ? 0 : wall_s();
  power_on();
  printf("port %s\n", ttyname(far_end));

  for (char command[2 * EEPROM_BYTES + 16];;) {
    if (!lockstep) catch_up(LONG_MAX);
    struct pollfd input = {STDIN_FILENO, POLLIN};
    for (int wait_ms = lockstep ? -1 : SLICE_MS; poll(&input, 1, wait_ms) > 0; wait_ms = 0) {
      memset(command, 0, sizeof command);
      if (!fgets(command, sizeof command, stdin)) return 0;
      obey(command);
    }
  }
}

// What only an AVR does, written with avr-libc's own headers. It emits a byte for each.
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <util/atomic.h>
#include <util/crc16.h>
#include <util/delay_basic.h>

#ifndef TIMSK0
#define TIMSK0 TIMSK
#endif
#define APART __attribute__((noinline))

void emit(uint8_t byte);

#ifdef __AVR_HAVE_ELPM__
// These move `beyond` into the second 64 KiB, and all code to where a pointer reaches it only through a stub.
asm(".section .progmem.data, \"a\"\n.section .progmem1.data, \"a\"\n.space 65536\n"
    ".section .progmem2.data, \"a\"\n.space 65536\n.text");
#endif

const __flash uint32_t wide[] = {0x01020304, 0x05060708};
// clang ignores PROGMEM.
const char text[] __attribute__((section(".progmem.data"))) = "flash";
volatile uint8_t one = 1, ticks, started;
volatile uint16_t shared;
volatile uint32_t churned = 1;

APART uint8_t twice$(uint8_t x) { return 2 * x; }
APART static uint8_t thrice(uint8_t x) { return 3 * x; }
uint8_t (*const __flash steps[])(uint8_t) = {thrice, twice$};

__attribute__((constructor)) static void start(void) { started = one + 8; }

APART static void churn(void) { churned = churned * 77 / (ticks | 1); }

// It overwrites the flags, r0, r1 and what calls do.
ISR(TIMER0_OVF_vect) {
  churn();
  ticks++, __sync_fetch_and_add(&shared, 0x101);
}

ISR(TIMER0_COMPA_vect, ISR_NOBLOCK) { started |= SREG & 0x80; }

APART static uint32_t work(void) {
  uint32_t sum = one;
  for (uint16_t i = 0; i < 3000; i++) sum = sum * 33 + (sum >> 7 ^ i), __sync_fetch_and_add(&shared, 1);
  return sum;
}

int main(void) {
  emit(started);
  emit(wide[one] >> 16);
  emit(pgm_read_byte(text + one));
  emit(pgm_read_dword(wide) >> 24);
  emit(strlen_P(text + one));
  emit(steps[one](steps[one - 1](7)));
  emit(_crc16_update(0x1234, one) >> 8);
  eeprom_write_byte((uint8_t *)3, one + 4), emit(eeprom_read_byte((uint8_t *)3));
  PORTB = 0, DDRB = 7, PORTB |= 4, _delay_loop_2(3), emit(PORTB & 4 ? 11 : 12);

  asm goto("rjmp .+2\n\tnop\n\trjmp %l0" :::: past);
  emit(0);
past:;
  uint32_t quiet = work();
  shared = 0, OCR0A = 100, TCCR0B = _BV(CS01), TIMSK0 = _BV(TOIE0) | _BV(OCIE0A);
  sei();
  uint32_t disturbed = work();
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) TIMSK0 = 0;
  emit(quiet == disturbed);
  emit(ticks != 0 || shared != 3000);
  emit((uint8_t)(shared - 3000) == ticks);
  emit(started);
#ifdef __AVR_HAVE_ELPM__
  static const __flash1 uint8_t beyond[] = {21, 22};
  emit(beyond[one]);
#endif
  return 0;
}

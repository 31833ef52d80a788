/**
 * The instructions that take a word, each with its bits and its syntax, in the notation that `opcode.ts` reads.
 *
 * @module
 */

/** The simplest operations, which run in any slot. */
export const SIMPLE = `
  0111111100000000PP00000000000000  nop
  01111000ii0iiiiiPPiiiiiiiiiddddd  Rd = ##s16
  01110000011sssssPP000000000ddddd  Rd = Rs
  1011iiiiiiisssssPPiiiiiiiiiddddd  Rd = add(Rs,##s16)
  11110011000sssssPP0ttttt000ddddd  Rd = add(Rs,Rt)
  11110011001sssssPP0ttttt000ddddd  Rd = sub(Rt,Rs)
  0111011001isssssPPiiiiiiiiiddddd  Rd = sub(##s10,Rs)
  11110001000sssssPP0ttttt000ddddd  Rd = and(Rs,Rt)
  11110001001sssssPP0ttttt000ddddd  Rd = or(Rs,Rt)
  11110001011sssssPP0ttttt000ddddd  Rd = xor(Rs,Rt)
  0111011000isssssPPiiiiiiiiiddddd  Rd = and(Rs,##s10)
  0111011010isssssPPiiiiiiiiiddddd  Rd = or(Rs,##s10)
  11110001100sssssPP0ttttt000ddddd  Rd = and(Rt,~Rs)
  11110001101sssssPP0ttttt000ddddd  Rd = or(Rt,~Rs)
  11110110010sssssPP0ttttt000ddddd  Rd = add(Rs,Rt):sat
  11110110110sssssPP0ttttt000ddddd  Rd = sub(Rt,Rs):sat
  01110000101sssssPP000000000ddddd  Rd = sxtb(Rs)
  01110000111sssssPP000000000ddddd  Rd = sxth(Rs)
  01110000110sssssPP000000000ddddd  Rd = zxth(Rs)
  01110000000sssssPP000000000ddddd  Rd = aslh(Rs)
  01110000001sssssPP000000000ddddd  Rd = asrh(Rs)
  11110100000sssssPP0ttttt0uuddddd  Rd = mux(Pu,Rs,Rt)
  011100110uusssssPP0iiiiiiiiddddd  Rd = mux(Pu,Rs,##s8)
  011100111uusssssPP0iiiiiiiiddddd  Rd = mux(Pu,##s8,Rs)
  0111101uuIIIIIIIPPIiiiiiiiiddddd  Rd = mux(Pu,##s8,#S8)
  11110101000sssssPP0ttttt000ddddd  Rdd = combine(Rs,Rt)
  01110011000sssssPP1iiiiiiiiddddd  Rdd = combine(Rs,##s8)
  01110011001sssssPP1iiiiiiiiddddd  Rdd = combine(##s8,Rs)
  011111000IIIIIIIPPIiiiiiiiiddddd  Rdd = combine(##s8,#S8)
  01111100100IIIIIPPIiiiiiiiiddddd  Rdd = combine(#s8,##U6)
  11110010000sssssPP0ttttt000000dd  Pd = cmp.eq(Rs,Rt)
  11110010010sssssPP0ttttt000000dd  Pd = cmp.gt(Rs,Rt)
  11110010011sssssPP0ttttt000000dd  Pd = cmp.gtu(Rs,Rt)
  0111010100isssssPPiiiiiiiii000dd  Pd = cmp.eq(Rs,##s10)
  0111010101isssssPPiiiiiiiii000dd  Pd = cmp.gt(Rs,##s10)
  01110101100sssssPPiiiiiiiii000dd  Pd = cmp.gtu(Rs,##u9)
  11110011010sssssPP0ttttt000ddddd  Rd = cmp.eq(Rs,Rt)
  11110011011sssssPP0ttttt000ddddd  Rd = !cmp.eq(Rs,Rt)
  01110011010sssssPP1iiiiiiiiddddd  Rd = cmp.eq(Rs,##s8)
  01110011011sssssPP1iiiiiiiiddddd  Rd = !cmp.eq(Rs,##s8)
  011111100uu0iiiiPP0iiiiiiiiddddd  if (Pu) Rd = ##s12
  011111101uu0iiiiPP0iiiiiiiiddddd  if (!Pu) Rd = ##s12
  011101000uusssssPP0iiiiiiiiddddd  if (Pu) Rd = add(Rs,##s8)
  011101001uusssssPP0iiiiiiiiddddd  if (!Pu) Rd = add(Rs,##s8)
`;

/** Shifts, products, bits, predicates and all of 64 bits. */
export const COMPLEX = `
  10001100000sssssPP0iiiii010ddddd  Rd = asl(Rs,#u5)
  10001100000sssssPP0iiiii000ddddd  Rd = asr(Rs,#u5)
  10001100000sssssPP0iiiii001ddddd  Rd = lsr(Rs,#u5)
  10001100000sssssPP0iiiii011ddddd  Rd = rol(Rs,#u5)
  11000110010sssssPP0ttttt100ddddd  Rd = asl(Rs,Rt)
  11000110010sssssPP0ttttt000ddddd  Rd = asr(Rs,Rt)
  11000110010sssssPP0ttttt010ddddd  Rd = lsr(Rs,Rt)
  11000110100iiiiiPP0ttttt11iddddd  Rd = lsl(#s6,Rt)
  11000100000sssssPP0tttttiiiddddd  Rd = addasl(Rt,Rs,#u3)
  10001110000sssssPP0iiiii110xxxxx  Rx += asl(Rs,#u5)
  10001110000sssssPP0iiiii100xxxxx  Rx += asr(Rs,#u5)
  10001110000sssssPP0iiiii101xxxxx  Rx += lsr(Rs,#u5)
  10001110000sssssPP0iiiii010xxxxx  Rx -= asl(Rs,#u5)
  10001110000sssssPP0iiiii000xxxxx  Rx -= asr(Rs,#u5)
  10001110000sssssPP0iiiii001xxxxx  Rx -= lsr(Rs,#u5)
  10001110010sssssPP0iiiii010xxxxx  Rx &= asl(Rs,#u5)
  10001110010sssssPP0iiiii000xxxxx  Rx &= asr(Rs,#u5)
  10001110010sssssPP0iiiii001xxxxx  Rx &= lsr(Rs,#u5)
  10001110010sssssPP0iiiii110xxxxx  Rx |= asl(Rs,#u5)
  10001110010sssssPP0iiiii100xxxxx  Rx |= asr(Rs,#u5)
  10001110010sssssPP0iiiii101xxxxx  Rx |= lsr(Rs,#u5)
  10001110100sssssPP0iiiii010xxxxx  Rx ^= asl(Rs,#u5)
  10001110100sssssPP0iiiii001xxxxx  Rx ^= lsr(Rs,#u5)
  11001100000sssssPP0ttttt100xxxxx  Rx |= asl(Rs,Rt)
  11001100000sssssPP0ttttt010xxxxx  Rx |= lsr(Rs,Rt)
  11011110iiixxxxxPPiIIIIIiii0i100  Rx = add(##u8,asl(Rx,#U5))
  11011110iiixxxxxPPiIIIIIiii1i100  Rx = add(##u8,lsr(Rx,#U5))
  11011110iiixxxxxPPiIIIIIiii0i000  Rx = and(##u8,asl(Rx,#U5))
  11011110iiixxxxxPPiIIIIIiii1i000  Rx = and(##u8,lsr(Rx,#U5))
  11011110iiixxxxxPPiIIIIIiii0i010  Rx = or(##u8,asl(Rx,#U5))
  11011110iiixxxxxPPiIIIIIiii1i010  Rx = or(##u8,lsr(Rx,#U5))
  11101111000sssssPP0ttttt001xxxxx  Rx += add(Rs,Rt)
  11101111100sssssPP0ttttt001xxxxx  Rx -= add(Rs,Rt)
  11101111000sssssPP0ttttt011xxxxx  Rx += sub(Rt,Rs)
  11100010000sssssPP0iiiiiiiixxxxx  Rx += add(Rs,##s8)
  110110110iisssssPPidddddiiiuuuuu  Rd = add(Rs,add(Ru,##s6))
  110110111iisssssPPidddddiiiuuuuu  Rd = add(Rs,sub(##s6,Ru))
  11101111010sssssPP0ttttt000xxxxx  Rx &= and(Rs,Rt)
  11101111010sssssPP0ttttt001xxxxx  Rx &= or(Rs,Rt)
  11101111010sssssPP0ttttt010xxxxx  Rx &= xor(Rs,Rt)
  11101111010sssssPP0ttttt011xxxxx  Rx |= and(Rs,Rt)
  11101111110sssssPP0ttttt000xxxxx  Rx |= or(Rs,Rt)
  11101111110sssssPP0ttttt001xxxxx  Rx |= xor(Rs,Rt)
  11101111110sssssPP0ttttt010xxxxx  Rx ^= and(Rs,Rt)
  11101111110sssssPP0ttttt011xxxxx  Rx ^= or(Rs,Rt)
  11101111100sssssPP0ttttt011xxxxx  Rx ^= xor(Rs,Rt)
  1101101000isssssPPiiiiiiiiixxxxx  Rx |= and(Rs,##s10)
  11101101000sssssPP0ttttt000ddddd  Rd = mpyi(Rs,Rt)
  11100000000sssssPP0iiiiiiiiddddd  Rd = +mpyi(Rs,##u8)
  11100000100sssssPP0iiiiiiiiddddd  Rd = -mpyi(Rs,#u8)
  11101111000sssssPP0ttttt000xxxxx  Rx += mpyi(Rs,Rt)
  11100001000sssssPP0iiiiiiiixxxxx  Rx += mpyi(Rs,##u8)
  11100001100sssssPP0iiiiiiiixxxxx  Rx -= mpyi(Rs,##u8)
  110101110iisssssPPitttttiiiddddd  Rd = add(##u6,mpyi(Rs,Rt))
  11011000IiisssssPPidddddiiiIIIII  Rd = add(##u6,mpyi(Rs,#U6))
  11101101000sssssPP0ttttt001ddddd  Rd = mpy(Rs,Rt)
  11101101010sssssPP0ttttt001ddddd  Rd = mpyu(Rs,Rt)
  11010101101sssssPP0ttttt000ddddd  Rd = min(Rt,Rs)
  11010101101sssssPP0ttttt100ddddd  Rd = minu(Rt,Rs)
  11010101110sssssPP0ttttt000ddddd  Rd = max(Rs,Rt)
  11010101110sssssPP0ttttt100ddddd  Rd = maxu(Rs,Rt)
  10001100100sssssPP000000100ddddd  Rd = abs(Rs)
  10001100000sssssPP000000101ddddd  Rd = cl0(Rs)
  10001100010sssssPP000000100ddddd  Rd = ct0(Rs)
  10001100010sssssPP000000110ddddd  Rd = brev(Rs)
  10001100100sssssPP000000111ddddd  Rd = swiz(Rs)
  100011011IIsssssPP0iiiiiIIIddddd  Rd = extract(Rs,#u5,#U5)
  100011010IIsssssPP0iiiiiIIIddddd  Rd = extractu(Rs,#u5,#U5)
  100011110IIsssssPP0iiiiiIIIxxxxx  Rx = insert(Rs,#u5,#U5)
  10001100110sssssPP0iiiii000ddddd  Rd = setbit(Rs,#u5)
  10001100110sssssPP0iiiii001ddddd  Rd = clrbit(Rs,#u5)
  10001100110sssssPP0iiiii010ddddd  Rd = togglebit(Rs,#u5)
  11000110100sssssPP0ttttt000ddddd  Rd = setbit(Rs,Rt)
  11000110100sssssPP0ttttt010ddddd  Rd = clrbit(Rs,Rt)
  11000110100sssssPP0ttttt100ddddd  Rd = togglebit(Rs,Rt)
  10000101000sssssPP0iiiii000000dd  Pd = tstbit(Rs,#u5)
  11000111000sssssPP0ttttt000000dd  Pd = tstbit(Rs,Rt)
  10000101100sssssPPiiiiii000000dd  Pd = bitsclr(Rs,#u6)
  11000111100sssssPP0ttttt000000dd  Pd = bitsclr(Rs,Rt)
  11011101000sssssPP0iiiiiiii000dd  Pd = cmpb.eq(Rs,#u8)
  11011101010sssssPP00iiiiiii000dd  Pd = cmpb.gtu(Rs,##u7)
  11011101000sssssPP0iiiiiiii010dd  Pd = cmph.eq(Rs,##s8)
  11011101010sssssPP00iiiiiii010dd  Pd = cmph.gtu(Rs,##u7)
  10000101010sssssPP000000000000dd  Pd = Rs
  10001001010000ssPP000000000ddddd  Rd = Ps
  01101011000000ssPP0000tt000000dd  Pd = and(Pt,Ps)
  01101011001000ssPP0000tt000000dd  Pd = or(Pt,Ps)
  01101011010000ssPP0000tt000000dd  Pd = xor(Ps,Pt)
  01101011011000ssPP0000tt000000dd  Pd = and(Pt,!Ps)
  01101011111000ssPP0000tt000000dd  Pd = or(Pt,!Ps)
  01101011110000ssPP000000000000dd  Pd = not(Ps)
  11010011000sssssPP0ttttt111ddddd  Rdd = add(Rss,Rtt)
  11010011001sssssPP0ttttt111ddddd  Rdd = sub(Rtt,Rss)
  11010011011sssssPP0ttttt101ddddd  Rdd = add(Rss,Rtt):sat
  11010011111sssssPP0ttttt000ddddd  Rdd = and(Rss,Rtt)
  11010011111sssssPP0ttttt010ddddd  Rdd = or(Rss,Rtt)
  11010011111sssssPP0ttttt100ddddd  Rdd = xor(Rss,Rtt)
  11010011111sssssPP0ttttt001ddddd  Rdd = and(Rtt,~Rss)
  11010011111sssssPP0ttttt011ddddd  Rdd = or(Rtt,~Rss)
  11001010100sssssPP0ttttt000xxxxx  Rxx ^= xor(Rss,Rtt)
  10000000100sssssPP000000100ddddd  Rdd = not(Rss)
  10000000100sssssPP000000101ddddd  Rdd = neg(Rss)
  10000000100sssssPP000000110ddddd  Rdd = abs(Rss)
  10000000110sssssPP000000110ddddd  Rdd = brev(Rss)
  10000100010sssssPP000000000ddddd  Rdd = sxtw(Rs)
  11010011101sssssPP0ttttt110ddddd  Rdd = min(Rtt,Rss)
  11010011101sssssPP0ttttt111ddddd  Rdd = minu(Rtt,Rss)
  11010011110sssssPP0ttttt100ddddd  Rdd = max(Rss,Rtt)
  11010011110sssssPP0ttttt101ddddd  Rdd = maxu(Rss,Rtt)
  10000000000sssssPPiiiiii010ddddd  Rdd = asl(Rss,#u6)
  10000000000sssssPPiiiiii000ddddd  Rdd = asr(Rss,#u6)
  10000000000sssssPPiiiiii001ddddd  Rdd = lsr(Rss,#u6)
  10000000000sssssPPiiiiii011ddddd  Rdd = rol(Rss,#u6)
  11000011100sssssPP0ttttt100ddddd  Rdd = asl(Rss,Rt)
  11000011100sssssPP0ttttt000ddddd  Rdd = asr(Rss,Rt)
  11000011100sssssPP0ttttt010ddddd  Rdd = lsr(Rss,Rt)
  10000010000sssssPPiiiiii110xxxxx  Rxx += asl(Rss,#u6)
  10000010000sssssPPiiiiii100xxxxx  Rxx += asr(Rss,#u6)
  10000010000sssssPPiiiiii101xxxxx  Rxx += lsr(Rss,#u6)
  10000010000sssssPPiiiiii010xxxxx  Rxx -= asl(Rss,#u6)
  10000010000sssssPPiiiiii000xxxxx  Rxx -= asr(Rss,#u6)
  10000010000sssssPPiiiiii001xxxxx  Rxx -= lsr(Rss,#u6)
  10000010010sssssPPiiiiii010xxxxx  Rxx &= asl(Rss,#u6)
  10000010010sssssPPiiiiii000xxxxx  Rxx &= asr(Rss,#u6)
  10000010010sssssPPiiiiii001xxxxx  Rxx &= lsr(Rss,#u6)
  10000010010sssssPPiiiiii110xxxxx  Rxx |= asl(Rss,#u6)
  10000010010sssssPPiiiiii100xxxxx  Rxx |= asr(Rss,#u6)
  10000010010sssssPPiiiiii101xxxxx  Rxx |= lsr(Rss,#u6)
  10000010100sssssPPiiiiii010xxxxx  Rxx ^= asl(Rss,#u6)
  10000010100sssssPPiiiiii001xxxxx  Rxx ^= lsr(Rss,#u6)
  11001011000sssssPP0ttttt100xxxxx  Rxx |= asl(Rss,Rt)
  11001011000sssssPP0ttttt010xxxxx  Rxx |= lsr(Rss,Rt)
  10001010IIIsssssPPiiiiiiIIIddddd  Rdd = extract(Rss,#u6,#U6)
  10000001IIIsssssPPiiiiiiIIIddddd  Rdd = extractu(Rss,#u6,#U6)
  11100101000sssssPP0ttttt000ddddd  Rdd = mpy(Rs,Rt)
  11100101010sssssPP0ttttt000ddddd  Rdd = mpyu(Rs,Rt)
  11100111000sssssPP0ttttt000xxxxx  Rxx += mpy(Rs,Rt)
  11100111010sssssPP0ttttt000xxxxx  Rxx += mpyu(Rs,Rt)
  10001000010sssssPP000000010ddddd  Rd = cl0(Rss)
  10001000111sssssPP000000010ddddd  Rd = ct0(Rss)
  10001000011sssssPP000000011ddddd  Rd = popcount(Rss)
  11010001000sssssPP0ttttt0uuddddd  Rdd = vmux(Pu,Rss,Rtt)
  11010010100sssssPP0ttttt000000dd  Pd = cmp.eq(Rss,Rtt)
  11010010100sssssPP0ttttt010000dd  Pd = cmp.gt(Rss,Rtt)
  11010010100sssssPP0ttttt100000dd  Pd = cmp.gtu(Rss,Rtt)
`;

export const FLOATS = `
  11101011000sssssPP0ttttt000ddddd  Rd = sfadd(Rs,Rt)
  11101011000sssssPP0ttttt001ddddd  Rd = sfsub(Rs,Rt)
  11101011010sssssPP0ttttt000ddddd  Rd = sfmpy(Rs,Rt)
  11101011100sssssPP0ttttt001ddddd  Rd = sfmin(Rs,Rt)
  11101011100sssssPP0ttttt000ddddd  Rd = sfmax(Rs,Rt)
  11101111000sssssPP0ttttt100xxxxx  Rx += sfmpy(Rs,Rt)
  11101111000sssssPP0ttttt101xxxxx  Rx -= sfmpy(Rs,Rt)
  11000111111sssssPP0ttttt011000dd  Pd = sfcmp.eq(Rs,Rt)
  11000111111sssssPP0ttttt100000dd  Pd = sfcmp.gt(Rs,Rt)
  11000111111sssssPP0ttttt000000dd  Pd = sfcmp.ge(Rs,Rt)
  11000111111sssssPP0ttttt001000dd  Pd = sfcmp.uo(Rs,Rt)
  11010010111sssssPP0ttttt000000dd  Pd = dfcmp.eq(Rss,Rtt)
  11010010111sssssPP0ttttt001000dd  Pd = dfcmp.gt(Rss,Rtt)
  11010010111sssssPP0ttttt010000dd  Pd = dfcmp.ge(Rss,Rtt)
  11010010111sssssPP0ttttt011000dd  Pd = dfcmp.uo(Rss,Rtt)
  11101000000sssssPP0ttttt011ddddd  Rdd = dfadd(Rss,Rtt)
  11101000100sssssPP0ttttt011ddddd  Rdd = dfsub(Rss,Rtt)
  11101000110sssssPP0ttttt011ddddd  Rdd = dfmin(Rss,Rtt)
  11101000001sssssPP0ttttt011ddddd  Rdd = dfmax(Rss,Rtt)
  11101000010sssssPP0ttttt011ddddd  Rdd = dfmpyfix(Rss,Rtt)
  11101000101sssssPP0ttttt011ddddd  Rdd = dfmpyll(Rss,Rtt)
  11101010000sssssPP0ttttt011xxxxx  Rxx += dfmpylh(Rss,Rtt)
  11101010100sssssPP0ttttt011xxxxx  Rxx += dfmpyhh(Rss,Rtt)
  10000100100sssssPP000000000ddddd  Rdd = convert_sf2df(Rs)
  10001000000sssssPP000000001ddddd  Rd = convert_df2sf(Rss)
  10001011010sssssPP000000000ddddd  Rd = convert_w2sf(Rs)
  10001011001sssssPP000000000ddddd  Rd = convert_uw2sf(Rs)
  10001000010sssssPP000000001ddddd  Rd = convert_d2sf(Rss)
  10001000001sssssPP000000001ddddd  Rd = convert_ud2sf(Rss)
  10000100100sssssPP000000010ddddd  Rdd = convert_w2df(Rs)
  10000100100sssssPP000000001ddddd  Rdd = convert_uw2df(Rs)
  10000000111sssssPP000000011ddddd  Rdd = convert_d2df(Rss)
  10000000111sssssPP000000010ddddd  Rdd = convert_ud2df(Rss)
  10001011100sssssPP000000001ddddd  Rd = convert_sf2w(Rs):chop
  10001011011sssssPP000000001ddddd  Rd = convert_sf2uw(Rs):chop
  10000100100sssssPP000000110ddddd  Rdd = convert_sf2d(Rs):chop
  10000100100sssssPP000000101ddddd  Rdd = convert_sf2ud(Rs):chop
  10001000111sssssPP000000001ddddd  Rd = convert_df2w(Rss):chop
  10001000101sssssPP000000001ddddd  Rd = convert_df2uw(Rss):chop
  10000000111sssssPP000000110ddddd  Rdd = convert_df2d(Rss):chop
  10000000111sssssPP000000111ddddd  Rdd = convert_df2ud(Rss):chop
`;

export const JUMPS = `
  0101100iiiiiiiiiPPiiiiiiiiiiiii0  jump ##r22:2
  0101101iiiiiiiiiPPiiiiiiiiiiiii0  call ##r22:2
  01011100ii0iiiiiPPi000uuiiiiiii0  if (Pu) jump:nt ##r15:2
  01011100ii0iiiiiPPi100uuiiiiiii0  if (Pu) jump:t ##r15:2
  01011100ii1iiiiiPPi000uuiiiiiii0  if (!Pu) jump:nt ##r15:2
  01011100ii1iiiiiPPi100uuiiiiiii0  if (!Pu) jump:t ##r15:2
  01011100ii0iiiiiPPi010uuiiiiiii0  if (Pu.new) jump:nt ##r15:2
  01011100ii0iiiiiPPi110uuiiiiiii0  if (Pu.new) jump:t ##r15:2
  01011100ii1iiiiiPPi010uuiiiiiii0  if (!Pu.new) jump:nt ##r15:2
  01011100ii1iiiiiPPi110uuiiiiiii0  if (!Pu.new) jump:t ##r15:2
`;

export const INDIRECT_JUMPS = `
  01010010100sssssPP00000000000000  jumpr Rs
  01010000101sssssPP00000000000000  callr Rs
  01010011010sssssPP0000uu00000000  if (Pu) jumpr:nt Rs
  01010011011sssssPP0000uu00000000  if (!Pu) jumpr:nt Rs
`;

export const CONTROL_REGISTERS = `
  0110101001001001PP0iiiiii00ddddd  Rd = add(pc,##u6)
  0110101000001010PP000000000ddddd  Rd = ugp
  01100010001sssssPP00000000001010  ugp = Rs
  0110101000001000PP000000000ddddd  Rd = usr
  01100010001sssssPP00000000001000  usr = Rs
  0110100000001110PP000000000ddddd  Rdd = c15:14
  0110100000001110PP000000000ddddd  Rdd = upcycle
  0110100000011110PP000000000ddddd  Rdd = c31:30
  0110100000011110PP000000000ddddd  Rdd = utimer
`;

/** These share a packet with nothing. */
export const SOLITARY = `
  10010010000sssssPP000000000ddddd  Rd = memw_locked(Rs)
  10010010000sssssPP010000000ddddd  Rdd = memd_locked(Rs)
  10100000101sssssPP0ttttt000000dd  memw_locked(Rs,Pd) = Rt
  10100000111sssssPP0ttttt000000dd  memd_locked(Rs,Pd) = Rtt
  10010100000sssssPP000iiiiiiiiiii  dcfetch(Rs+#u11:3)
  10010100000sssssPP00000000000000  dcfetch(Rs)
  10100000000sssssPP00000000000000  dccleana(Rs)
  10100000001sssssPP00000000000000  dcinva(Rs)
  10100000010sssssPP00000000000000  dccleaninva(Rs)
  10100000110sssssPP00000000000000  dczeroa(Rs)
  01010110110sssssPP00000000000000  icinva(Rs)
  1010100000000000PP00000000000000  barrier
  1010100001000000PP00000000000000  syncht
  0101011111000000PP00000000000010  isync
  0110110000100000PP00000000000000  brkpt
  0101010000000000PP0iiiii000iii00  trap0(#u8)
  0101010001000000PP0iiiii000iii00  pause(#u8)
`;

export const ALLOCATE_FRAME = "1010000010011101PP000iiiiiiiiiii  allocframe(#u11:3)";
export const RELEASE_FRAME = "1001000000011110PP00000000011110  deallocframe";
export const RELEASE_AND_RETURN = "1001011000011110PP00000000011110  dealloc_return";

/** For each size: its letter, the bits that stand for it, and the logarithm of its bytes. */
type Size = readonly [letters: string, code: string, shift: number];
const NARROW: readonly Size[] = [["b", "00", 0], ["h", "01", 1], ["w", "10", 2]];

export function loads(): string {
  const sizes: Size[] = [["b", "000", 0], ["ub", "001", 0], ["h", "010", 1], ["uh", "011", 1], ["w", "100", 2]];
  return [...sizes, ["d", "110", 3] as const].map(([size, code, shift]) => {
    const load = `${size === "d" ? "Rdd" : "Rd"} = mem${size}`;
    return `
      10010ii1${code}sssssPPiiiiiiiiiddddd  ${load}(Rs+##s11:${shift})
      00111010${code}sssssPPittttti00ddddd  ${load}(Rs+Rt<<#u2)
      10011101${code}tttttPPi1IIIIiIIddddd  ${load}(Rt<<#u2+##A6)
      01001ii1${code}iiiiiPPiiiiiiiiiddddd  ${load}(##a16)
      10011011${code}xxxxxPP00000iiiiddddd  ${load}(Rx++#s4:${shift})`;
  }).join("");
}

function storesOf([size, , shift]: Size, code: string, field: string, value: string): string {
  return `
    10100ii1${code}sssssPPi${field}iiiiiiii  mem${size}(Rs+##s11:${shift}) = ${value}
    00111011${code}sssssPPiuuuuui00${field}  mem${size}(Rs+Ru<<#u2) = ${value}
    10101101${code}uuuuuPPi${field}1iIIIIII  mem${size}(Ru<<#u2+##A6) = ${value}
    01001ii0${code}iiiiiPPi${field}iiiiiiii  mem${size}(##a16) = ${value}
    10101011${code}xxxxxPP0${field}0iiii000  mem${size}(Rx++#s4:${shift}) = ${value}`;
}

export function stores(): string {
  const constants = NARROW.map(([size, code, shift]) =>
    `\n001111000${code}sssssPPIiiiiiiIIIIIII  mem${size}(Rs+#u6:${shift}) = ##S8`
  );
  const registers = NARROW.map((size) => storesOf(size, `${size[1]}0`, "ttttt", "Rt"));
  return [...registers, storesOf(["d", "11", 3], "110", "ttttt", "Rtt"), ...constants].join("");
}

/** Stores of a value that their own packet computes. */
export function newValueStores(): string {
  return NARROW.map((size) => storesOf(size, "101", `${size[1]}ttt`, "Nt.new")).join("");
}

/** Operations on memory in place. */
export function updates(): string {
  return NARROW.map(([size, code, shift]) => {
    const place = `mem${size}(Rs+##u6:${shift})`;
    return `
      001111100${code}sssssPP0iiiiii00ttttt  ${place} += Rt
      001111100${code}sssssPP0iiiiii01ttttt  ${place} -= Rt
      001111100${code}sssssPP0iiiiii10ttttt  ${place} &= Rt
      001111100${code}sssssPP0iiiiii11ttttt  ${place} |= Rt
      001111110${code}sssssPP0iiiiii00IIIII  ${place} += #U5
      001111110${code}sssssPP0iiiiii01IIIII  ${place} -= #U5
      001111110${code}sssssPP0iiiiii10IIIII  ${place} = clrbit(#U5)
      001111110${code}sssssPP0iiiiii11IIIII  ${place} = setbit(#U5)`;
  }).join("");
}

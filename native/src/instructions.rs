//! Short names for the forms of x86-64 instructions that the generator uses.

use iced_x86::Code;

// Whole numbers, on 16 lanes.
pub const VPADDD: Code = Code::EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32;
pub const VPSUBD: Code = Code::EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32;
pub const VPMULLD: Code = Code::EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32;
pub const VPMULDQ: Code = Code::EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64;
pub const VPMULUDQ: Code = Code::EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64;
pub const VPANDD: Code = Code::EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32;
pub const VPORD: Code = Code::EVEX_Vpord_zmm_k1z_zmm_zmmm512b32;
pub const VPXORD: Code = Code::EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32;
pub const VPTERNLOGD: Code = Code::EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8;
pub const VPMINSD: Code = Code::EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32;
pub const VPMINUD: Code = Code::EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32;
pub const VPMAXSD: Code = Code::EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32;
pub const VPMAXUD: Code = Code::EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32;
pub const VPABSD: Code = Code::EVEX_Vpabsd_zmm_k1z_zmmm512b32;
pub const VPLZCNTD: Code = Code::EVEX_Vplzcntd_zmm_k1z_zmmm512b32;
pub const VPSLLVD: Code = Code::EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32;
pub const VPSRLVD: Code = Code::EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32;
pub const VPSRAVD: Code = Code::EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32;
pub const VPCMPD: Code = Code::EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8;
pub const VPCMPUD: Code = Code::EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8;
pub const VPTESTMD: Code = Code::EVEX_Vptestmd_kr_k1_zmm_zmmm512b32;
pub const VPTESTNMD: Code = Code::EVEX_Vptestnmd_kr_k1_zmm_zmmm512b32;
pub const VPSLLD: Code = Code::EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8;
pub const VPSLLQ: Code = Code::EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8;
pub const VPSRLD: Code = Code::EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8;
pub const VPSRAD: Code = Code::EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8;

// Singles on 16 lanes, and doubles on 8.
pub const VADDPS: Code = Code::EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er;
pub const VSUBPS: Code = Code::EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er;
pub const VMULPS: Code = Code::EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er;
pub const VDIVPS: Code = Code::EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er;
pub const VSQRTPS: Code = Code::EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er;
pub const VMINPS: Code = Code::EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae;
pub const VMAXPS: Code = Code::EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae;
pub const VFMADD213PS: Code = Code::EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er;
pub const VFMADD231PS: Code = Code::EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er;
pub const VCMPPS: Code = Code::EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae;
pub const VRNDSCALEPS: Code = Code::EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae;
pub const VADDPD: Code = Code::EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er;
pub const VSUBPD: Code = Code::EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er;
pub const VMULPD: Code = Code::EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er;
pub const VDIVPD: Code = Code::EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er;
pub const VSQRTPD: Code = Code::EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er;
pub const VFMADD231PD: Code = Code::EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er;
pub const VMINPD: Code = Code::EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae;
pub const VMAXPD: Code = Code::EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae;
pub const VSCALEFPD: Code = Code::EVEX_Vscalefpd_zmm_k1z_zmm_zmmm512b64_er;
pub const VGETEXPPD: Code = Code::EVEX_Vgetexppd_zmm_k1z_zmmm512b64_sae;
pub const VGETMANTPD: Code = Code::EVEX_Vgetmantpd_zmm_k1z_zmmm512b64_imm8_sae;
pub const VCMPPD: Code = Code::EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae;
pub const VCVTDQ2PS: Code = Code::EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er;
pub const VCVTUDQ2PS: Code = Code::EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er;
pub const VCVTTPS2DQ: Code = Code::EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae;
pub const VCVTTPS2UDQ: Code = Code::EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae;
pub const VCVTPS2PD: Code = Code::EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae;
pub const VCVTPD2PS: Code = Code::EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er;
pub const VCVTDQ2PD: Code = Code::EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er;
pub const VCVTUDQ2PD: Code = Code::EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er;
pub const VCVTTPD2DQ: Code = Code::EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae;
pub const VCVTTPD2UDQ: Code = Code::EVEX_Vcvttpd2udq_ymm_k1z_zmmm512b64_sae;

// Moving lanes.
pub const VLOAD: Code = Code::EVEX_Vmovdqu32_zmm_k1z_zmmm512;
pub const VSTORE: Code = Code::EVEX_Vmovdqu32_zmmm512_k1z_zmm;
pub const VPBROADCASTD: Code = Code::EVEX_Vpbroadcastd_zmm_k1z_xmmm32;
pub const VPBROADCASTD_IN: Code = Code::EVEX_Vpbroadcastd_zmm_k1z_r32;
pub const VBROADCASTSD: Code = Code::EVEX_Vbroadcastsd_zmm_k1z_xmmm64;
pub const VMOVD: Code = Code::EVEX_Vmovd_rm32_xmm;
pub const VPBLENDMD: Code = Code::EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32;
pub const VPERMD: Code = Code::EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32;
pub const VPERMI2D: Code = Code::EVEX_Vpermi2d_zmm_k1z_zmm_zmmm512b32;
pub const VPSHUFD: Code = Code::EVEX_Vpshufd_zmm_k1z_zmmm512b32_imm8;
pub const VSHUFPS: Code = Code::EVEX_Vshufps_zmm_k1z_zmm_zmmm512b32_imm8;
pub const VEXTRACTI64X4: Code = Code::EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8;
pub const VINSERTI64X4: Code = Code::EVEX_Vinserti64x4_zmm_k1z_zmm_ymmm256_imm8;
pub const VZEROUPPER: Code = Code::VEX_Vzeroupper;

// Masks.
pub const KMOVD_IN: Code = Code::VEX_Kmovd_kr_r32;
pub const KMOVD_OUT: Code = Code::VEX_Kmovd_r32_kr;
pub const KSHIFTRD: Code = Code::VEX_Kshiftrd_kr_kr_imm8;
pub const KUNPCKBW: Code = Code::VEX_Kunpckbw_kr_kr_kr;
pub const KUNPCKWD: Code = Code::VEX_Kunpckwd_kr_kr_kr;
pub const KORW: Code = Code::VEX_Korw_kr_kr_kr;
pub const KORTESTW: Code = Code::VEX_Kortestw_kr_kr;

// Words. The first operand is a register, unless the name ends in `_TO` or `_WITH`; in the second case
// the other is a number.
pub const LOAD: Code = Code::Mov_r32_rm32;
pub const LOAD_U8: Code = Code::Movzx_r32_rm8;
pub const LOAD_I8: Code = Code::Movsx_r32_rm8;
pub const LOAD_U16: Code = Code::Movzx_r32_rm16;
pub const LOAD_I16: Code = Code::Movsx_r32_rm16;
pub const STORE: Code = Code::Mov_rm32_r32;
pub const STORE_8: Code = Code::Mov_rm8_r8;
pub const STORE_16: Code = Code::Mov_rm16_r16;
pub const SET: Code = Code::Mov_rm32_imm32;
pub const ADD: Code = Code::Add_r32_rm32;
pub const ADD_WITH: Code = Code::Add_rm32_imm32;
pub const IMUL: Code = Code::Imul_r32_rm32_imm32;
pub const ADD_TO: Code = Code::Add_rm32_r32;
pub const XADD: Code = Code::Xadd_rm32_r32;
pub const SUB: Code = Code::Sub_r32_rm32;
pub const AND: Code = Code::And_r32_rm32;
pub const AND_TO: Code = Code::And_rm32_r32;
pub const AND_WITH: Code = Code::And_rm32_imm32;
pub const ANDN: Code = Code::VEX_Andn_r32_r32_rm32;
pub const OR: Code = Code::Or_r32_rm32;
pub const XOR: Code = Code::Xor_r32_rm32;
pub const NOT: Code = Code::Not_rm32;
pub const SHL_WITH: Code = Code::Shl_rm32_imm8;
pub const SHR_WITH: Code = Code::Shr_rm32_imm8;
pub const CMP: Code = Code::Cmp_r32_rm32;
pub const CMP_WITH: Code = Code::Cmp_rm32_imm32;
pub const TEST: Code = Code::Test_rm32_r32;
pub const TEST_WITH: Code = Code::Test_rm32_imm32;
pub const CMOVC: Code = Code::Cmovb_r32_rm32;
pub const TZCNT: Code = Code::Tzcnt_r32_rm32;
pub const POPCNT: Code = Code::Popcnt_r32_rm32;
pub const BLSR: Code = Code::VEX_Blsr_r32_rm32;

// The same on 64 bits.
pub const LOAD_Q: Code = Code::Mov_r64_rm64;
pub const STORE_Q: Code = Code::Mov_rm64_r64;
pub const LEA_Q: Code = Code::Lea_r64_m;
pub const ADD_Q: Code = Code::Add_r64_rm64;
pub const ADD_Q_TO: Code = Code::Add_rm64_r64;
pub const ADD_Q_WITH: Code = Code::Add_rm64_imm32;
pub const SUB_Q_TO: Code = Code::Sub_rm64_r64;
pub const OR_Q: Code = Code::Or_r64_rm64;
pub const OR_Q_TO: Code = Code::Or_rm64_r64;
pub const CMP_Q: Code = Code::Cmp_r64_rm64;
pub const CMP_Q_WITH: Code = Code::Cmp_rm64_imm32;
pub const TEST_Q: Code = Code::Test_rm64_r64;
pub const PUSH: Code = Code::Push_r64;
pub const POP: Code = Code::Pop_r64;
pub const PREFETCH: Code = Code::Prefetcht1_m8;

// Jumps.
pub const JMP: Code = Code::Jmp_rel32_64;
pub const JMP_THROUGH: Code = Code::Jmp_rm64;
pub const JE: Code = Code::Je_rel32_64;
pub const JNE: Code = Code::Jne_rel32_64;
pub const JAE: Code = Code::Jae_rel32_64;
pub const JGE: Code = Code::Jge_rel32_64;
pub const RET: Code = Code::Retnq;

// What `VPCMPD` and `VPCMPUD` test.
pub const EQUAL: u8 = 0;
pub const LESS: u8 = 1;
pub const UNEQUAL: u8 = 4;
pub const NOT_LESS: u8 = 5;
// And `VCMPPS` and `VCMPPD`, besides `EQUAL`.
pub const UNORDERED: u8 = 3;

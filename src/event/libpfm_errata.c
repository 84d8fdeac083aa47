#include "event/libpfm_errata.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "event/names.h"

#define NEHALEM "nhm nhm_ex"
#define WESTMERE "wsm wsm_dp"
#define SANDY_BRIDGE "snb snb_ep"
#define IVY_BRIDGE "ivb ivb_ep"
#define HASWELL_AND_BROADWELL "hsw hsw_ep bdw bdw_ep"
#define SKYLAKE "skl skx clx"
#define ICE_LAKE "icl icx"
#define SAPPHIRE_RAPIDS "spr emr"

/*
 * Where libpfm 4.13 disagrees with Intel's published tables; test_libpfm_encodings.py compares
 * them. The right encodings hold for any version of the library.
 */
static const struct erratum {
	const char *models, *name;
	uint32_t config, config1;
} errata[] = {
	{ NEHALEM, "macro_insts.fusions_decoded", 0x01a6 },
	{ NEHALEM " " WESTMERE, "br_inst_retired.all_branches", 0x04c4 },
	{ WESTMERE, "br_misp_retired.all_branches", 0x04c5 },
	{ WESTMERE, "inst_retired.any_p", 0x00c0 },
	{ SANDY_BRIDGE, "br_inst_retired.all_branches", 0x00c4 },
	{ SANDY_BRIDGE, "br_misp_retired.all_branches", 0x00c5 },
	{ IVY_BRIDGE, "move_elimination.int_eliminated", 0x0158 },
	{ IVY_BRIDGE, "move_elimination.int_not_eliminated", 0x0458 },
	{ "ivb_ep", "mem_load_uops_llc_miss_retired.local_dram", 0x03d3 },
	{ HASWELL_AND_BROADWELL, "l2_rqsts.code_rd_hit", 0xc424 },
	{ HASWELL_AND_BROADWELL, "l2_rqsts.demand_data_rd_hit", 0xc124 },
	{ HASWELL_AND_BROADWELL, "l2_rqsts.l2_pf_hit", 0xd024 },
	{ HASWELL_AND_BROADWELL, "l2_rqsts.l2_pf_miss", 0x3024 },
	{ HASWELL_AND_BROADWELL, "l2_rqsts.rfo_hit", 0xc224 },
	{ HASWELL_AND_BROADWELL, "uops_retired.total_cycles", 0x108001c2 },
	{ SKYLAKE, "uops_retired.stall_cycles", 0x018002c2 },
	{ SKYLAKE, "uops_retired.total_cycles", 0x108002c2 },
	{ ICE_LAKE, "mem_load_misc_retired.uc", 0x04d4 },
	{ ICE_LAKE " " SAPPHIRE_RAPIDS, "topdown.backend_bound_slots", 0x02a4 },
	{ ICE_LAKE " " SAPPHIRE_RAPIDS, "topdown.br_mispredict_slots", 0x08a4 },
	{ SAPPHIRE_RAPIDS, "topdown.bad_spec_slots", 0x04a4 },
	{ SAPPHIRE_RAPIDS, "topdown.memory_bound_slots", 0x10a4 },
	{ SAPPHIRE_RAPIDS, "arith.idiv_active", 0x010008b0 },
	{ SAPPHIRE_RAPIDS, "exe.amx_busy", 0x02b7 },
	{ SAPPHIRE_RAPIDS, "int_misc.unknown_branch_cycles", 0x40ad, 0x7 },
	{ SAPPHIRE_RAPIDS, "mem_trans_retired.store_sample", 0x02cd },
	{ SAPPHIRE_RAPIDS, "uops_retired.ms", 0x04c2, 0x8 },
	{ "slm glm tmt", "cpu_clk_unhalted.ref", 0x0300 },
	{ "glm", "cpu_clk_unhalted.core", 0x003c },
	{ "glm", "cpu_clk_unhalted.core_p", 0x003c },
	{ "knl", "page_walks.d_side_walks", 0x040105 },
	{ "knl", "page_walks.i_side_walks", 0x040205 },
	{ "knl", "page_walks.walks", 0x040305 },
};

/* Globs for the families of names with too many disagreements to list. */
static const struct {
	const char *model, *name;
} withheld[] = {
	{ "atom", "*" },
	{ "ivbep_unc_*", "*_vr1_*" },
	{ "ivbep_unc_ha*", "unc_h_bypass_imc*" },
	{ "ivbep_unc_imc*", "unc_m_cas_count.rd_?mm*" },
	{ "hswep_unc_imc*", "unc_m_cas_count.rd_?mm*" },
	{ "hswep_unc_imc*", "unc_m_*_cas_rank*" },
	{ "hswep_unc_*", "*_ring_*" },
	{ "hswep_unc_*", "*sbo*" },
	{ "bdx_unc_sbo*", "unc_s_ring_*.down" },
	{ "bdx_unc_qpi*", "unc_q_rxl_flits_g0.idle" },
	{ "kn[lm]_unc_cha*", "unc_h_vert_ring_*" },
};

bool libpfm_correct(const char *model, const char *name, uint64_t *config, uint64_t *config1)
{
	for (const struct erratum *known = errata; known < errata + COUNT_OF(errata); known++) {
		const char *mask = strchr(known->name, '.') + 1;

		if (!name_has_part(known->models, " ", model) ||
		    strncasecmp(name, known->name, mask - known->name) != 0 ||
		    !name_has_part(name, ".", mask))
			continue;
		*config = known->config;
		*config1 = known->config1;
		/* With more masks or modifiers in the name, the right encoding is unknown. */
		return !strcasecmp(name, known->name);
	}
	for (size_t i = 0; i < COUNT_OF(withheld); i++)
		if (!fnmatch(withheld[i].model, model, 0) &&
		    !fnmatch(withheld[i].name, name, FNM_CASEFOLD))
			return false;
	return true;
}

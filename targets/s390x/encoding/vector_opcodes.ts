/**
 * The vector facility's opcodes, up to the z15, with the mnemonics that imply a lane's size or other masks.
 *
 * @module
 */

/** In the notation of `rows.ts`. */
// deno-fmt-ignore
export const VECTOR_OPCODES: Readonly<Record<string, string>> = {
  "v@8": "vone=e7-ffff0044 vzero=e7-44",
  "v@8 s16@16": "vrepib=e7-45 vrepif=e7-2045 vrepig=e7-3045 vrepih=e7-1045",
  "v@8 u16@16": "vgbm=e7-44",
  "v@8 v@12": `vclzb=e7-53 vclzf=e7-2053 vclzg=e7-3053 vclzh=e7-1053 vctzb=e7-52 vctzf=e7-2052 vctzg=e7-3052
    vctzh=e7-1052 vecb=e7-db vecf=e7-20db vecg=e7-30db vech=e7-10db veclb=e7-d9 veclf=e7-20d9 veclg=e7-30d9
    veclh=e7-10d9 vflcdb=e7-30cc vflcsb=e7-20cc vflndb=e7-1030cc vflnsb=e7-1020cc vflpdb=e7-2030cc vflpsb=e7-2020cc
    vfsqdb=e7-30ce vfsqsb=e7-20ce vistrb=e7-5c vistrbs=e7-10005c vistrf=e7-205c vistrfs=e7-10205c vistrh=e7-105c
    vistrhs=e7-10105c vlcb=e7-de vlcf=e7-20de vlcg=e7-30de vlch=e7-10de vldeb=e7-20c4 vlpb=e7-df vlpf=e7-20df
    vlpg=e7-30df vlph=e7-10df vlr=e7-56 vpopctb=e7-50 vpopctf=e7-2050 vpopctg=e7-3050 vpopcth=e7-1050 vsegb=e7-5f
    vsegf=e7-205f vsegh=e7-105f vtm=e7-d8 vuphb=e7-d7 vuphf=e7-20d7 vuphh=e7-10d7 vuplb=e7-d6 vuplf=e7-20d6
    vuplhb=e7-d5 vuplhf=e7-20d5 vuplhh=e7-10d5 vuplhw=e7-10d6 vupllb=e7-d4 vupllf=e7-20d4 vupllh=e7-10d4 wfcdb=e7-30cb
    wfcsb=e7-20cb wfcxb=e7-40cb wfkdb=e7-30ca wfksb=e7-20ca wfkxb=e7-40ca wflcdb=e7-0830cc wflcsb=e7-0820cc
    wflcxb=e7-0840cc wflld=e7-0830c4 wflndb=e7-1830cc wflnsb=e7-1820cc wflnxb=e7-1840cc wflpdb=e7-2830cc
    wflpsb=e7-2820cc wflpxb=e7-2840cc wfsqdb=e7-0830ce wfsqsb=e7-0820ce wfsqxb=e7-0840ce wldeb=e7-0820c4`,
  "v@8 v@12:16": "vnot=e7-6b",
  "v@8 x12@16": `ldrv=e6-3004 lerv=e6-6004 stdrv=e6-0a sterv=e6-0b vl=e7-06 vlbrf=e6-2006 vlbrg=e6-3006 vlbrh=e6-1006
    vlbrq=e6-4006 vlbrrepf=e6-2005 vlbrrepg=e6-3005 vlbrreph=e6-1005 vlerf=e6-2007 vlerg=e6-3007 vlerh=e6-1007
    vllebrze=e6-6004 vllebrzf=e6-2004 vllebrzg=e6-3004 vllebrzh=e6-1004 vllezb=e7-04 vllezf=e7-2004 vllezg=e7-3004
    vllezh=e7-1004 vllezlf=e7-6004 vlrepb=e7-05 vlrepf=e7-2005 vlrepg=e7-3005 vlreph=e7-1005 vst=e7-0e vstbrf=e6-200e
    vstbrg=e6-300e vstbrh=e6-100e vstbrq=e6-400e vsterf=e6-200f vsterg=e6-300f vsterh=e6-100f`,
  "r@8 v@12 b12@16": "vlgvb=e7-21 vlgvf=e7-2021 vlgvg=e7-3021 vlgvh=e7-1021",
  "r@8 x12@16 u4@32": "lcbb=e7-27",
  "v@32 b12@16 u8@8": "vlrl=e6-35 vpkz=e6-34 vstrl=e6-3d vupkz=e6-3c",
  "v@32 r@12 b12@16": "vlrlr=e6-37 vstrlr=e6-3f",
  "v@8 e@16 u1@35": "vgeg=e7-12 vsceg=e7-1a",
  "v@8 e@16 u2@34": "vgef=e7-13 vscef=e7-1b",
  "v@8 r@12 b12@16": "vll=e7-37 vlvgb=e7-22 vlvgf=e7-2022 vlvgg=e7-3022 vlvgh=e7-1022 vstl=e7-3f",
  "v@8 r@12 r@16": "vlvgp=e7-62",
  "v@8 s16@16 u1@35": "vleig=e7-42",
  "v@8 s16@16 u2@34": "vleif=e7-43",
  "v@8 s16@16 u3@33": "vleih=e7-41",
  "v@8 s16@16 u4@32": "vleib=e7-40 vrepi=e7-45",
  "v@8 u8@16 u8@24": "vgmb=e7-46 vgmf=e7-2046 vgmg=e7-3046 vgmh=e7-1046",
  "v@8 v@12 b12@16": `verllb=e7-33 verllf=e7-2033 verllg=e7-3033 verllh=e7-1033 veslb=e7-30 veslf=e7-2030
    veslg=e7-3030 veslh=e7-1030 vesrab=e7-3a vesraf=e7-203a vesrag=e7-303a vesrah=e7-103a vesrlb=e7-38 vesrlf=e7-2038
    vesrlg=e7-3038 vesrlh=e7-1038 vlm=e7-36 vstm=e7-3e`,
  "v@8 v@12 u12@16": "vftcidb=e7-304a vftcisb=e7-204a wftcidb=e7-08304a wftcisb=e7-08204a wftcixb=e7-08404a",
  "v@8 v@12 u16@16": "vrepb=e7-4d vrepf=e7-204d vrepg=e7-304d vreph=e7-104d",
  "v@8 v@12 u4@24": `vfpsodb=e7-30cc vfpsosb=e7-20cc vistrb=e7-5c vistrf=e7-205c vistrh=e7-105c wfpsodb=e7-0830cc
    wfpsosb=e7-0820cc wfpsoxb=e7-0840cc`,
  "v@8 v@12 u4@32": `vclz=e7-53 vctz=e7-52 vec=e7-db vecl=e7-d9 vistr=e7-5c vlc=e7-de vlp=e7-df vpopct=e7-50
    vseg=e7-5f vuph=e7-d7 vupl=e7-d6 vuplh=e7-d5 vupll=e7-d4`,
  "v@8 v@12 v@16": `vab=e7-f3 vaccb=e7-f1 vaccf=e7-20f1 vaccg=e7-30f1 vacch=e7-10f1 vaccq=e7-40f1 vaf=e7-20f3
    vag=e7-30f3 vah=e7-10f3 vaq=e7-40f3 vavgb=e7-f2 vavgf=e7-20f2 vavgg=e7-30f2 vavgh=e7-10f2 vavglb=e7-f0
    vavglf=e7-20f0 vavglg=e7-30f0 vavglh=e7-10f0 vbperm=e7-85 vceqb=e7-f8 vceqbs=e7-1000f8 vceqf=e7-20f8
    vceqfs=e7-1020f8 vceqg=e7-30f8 vceqgs=e7-1030f8 vceqh=e7-10f8 vceqhs=e7-1010f8 vchb=e7-fb vchbs=e7-1000fb
    vchf=e7-20fb vchfs=e7-1020fb vchg=e7-30fb vchgs=e7-1030fb vchh=e7-10fb vchhs=e7-1010fb vchlb=e7-f9
    vchlbs=e7-1000f9 vchlf=e7-20f9 vchlfs=e7-1020f9 vchlg=e7-30f9 vchlgs=e7-1030f9 vchlh=e7-10f9 vchlhs=e7-1010f9
    vcksm=e7-66 verllvb=e7-73 verllvf=e7-2073 verllvg=e7-3073 verllvh=e7-1073 veslvb=e7-70 veslvf=e7-2070
    veslvg=e7-3070 veslvh=e7-1070 vesravb=e7-7a vesravf=e7-207a vesravg=e7-307a vesravh=e7-107a vesrlvb=e7-78
    vesrlvf=e7-2078 vesrlvg=e7-3078 vesrlvh=e7-1078 vfadb=e7-30e3 vfaeb=e7-82 vfaebs=e7-100082 vfaef=e7-2082
    vfaefs=e7-102082 vfaeh=e7-1082 vfaehs=e7-101082 vfaezb=e7-200082 vfaezbs=e7-300082 vfaezf=e7-202082
    vfaezfs=e7-302082 vfaezh=e7-201082 vfaezhs=e7-301082 vfasb=e7-20e3 vfcedb=e7-30e8 vfcedbs=e7-1030e8 vfcesb=e7-20e8
    vfcesbs=e7-1020e8 vfchdb=e7-30eb vfchdbs=e7-1030eb vfchedb=e7-30ea vfchedbs=e7-1030ea vfchesb=e7-20ea
    vfchesbs=e7-1020ea vfchsb=e7-20eb vfchsbs=e7-1020eb vfddb=e7-30e5 vfdsb=e7-20e5 vfeeb=e7-80 vfeebs=e7-100080
    vfeef=e7-2080 vfeefs=e7-102080 vfeeh=e7-1080 vfeehs=e7-101080 vfeezb=e7-200080 vfeezbs=e7-300080 vfeezf=e7-202080
    vfeezfs=e7-302080 vfeezh=e7-201080 vfeezhs=e7-301080 vfeneb=e7-81 vfenebs=e7-100081 vfenef=e7-2081
    vfenefs=e7-102081 vfeneh=e7-1081 vfenehs=e7-101081 vfenezb=e7-200081 vfenezbs=e7-300081 vfenezf=e7-202081
    vfenezfs=e7-302081 vfenezh=e7-201081 vfenezhs=e7-301081 vfkedb=e7-0430e8 vfkedbs=e7-1430e8 vfkesb=e7-0420e8
    vfkesbs=e7-1420e8 vfkhdb=e7-0430eb vfkhdbs=e7-1430eb vfkhedb=e7-0430ea vfkhedbs=e7-1430ea vfkhesb=e7-0420ea
    vfkhesbs=e7-1420ea vfkhsb=e7-0420eb vfkhsbs=e7-1420eb vfmdb=e7-30e7 vfmsb=e7-20e7 vfsdb=e7-30e2 vfssb=e7-20e2
    vgfmb=e7-b4 vgfmf=e7-20b4 vgfmg=e7-30b4 vgfmh=e7-10b4 vmeb=e7-a6 vmef=e7-20a6 vmeh=e7-10a6 vmhb=e7-a3 vmhf=e7-20a3
    vmhh=e7-10a3 vmlb=e7-a2 vmleb=e7-a4 vmlef=e7-20a4 vmleh=e7-10a4 vmlf=e7-20a2 vmlhb=e7-a1 vmlhf=e7-20a1
    vmlhh=e7-10a1 vmlhw=e7-10a2 vmlob=e7-a5 vmlof=e7-20a5 vmloh=e7-10a5 vmnb=e7-fe vmnf=e7-20fe vmng=e7-30fe
    vmnh=e7-10fe vmnlb=e7-fc vmnlf=e7-20fc vmnlg=e7-30fc vmnlh=e7-10fc vmob=e7-a7 vmof=e7-20a7 vmoh=e7-10a7
    vmrhb=e7-61 vmrhf=e7-2061 vmrhg=e7-3061 vmrhh=e7-1061 vmrlb=e7-60 vmrlf=e7-2060 vmrlg=e7-3060 vmrlh=e7-1060
    vmxb=e7-ff vmxf=e7-20ff vmxg=e7-30ff vmxh=e7-10ff vmxlb=e7-fd vmxlf=e7-20fd vmxlg=e7-30fd vmxlh=e7-10fd vn=e7-68
    vnc=e7-69 vnn=e7-6e vno=e7-6b vnx=e7-6c vo=e7-6a voc=e7-6f vpkf=e7-2094 vpkg=e7-3094 vpkh=e7-1094 vpklsf=e7-2095
    vpklsfs=e7-102095 vpklsg=e7-3095 vpklsgs=e7-103095 vpklsh=e7-1095 vpklshs=e7-101095 vpksf=e7-2097 vpksfs=e7-102097
    vpksg=e7-3097 vpksgs=e7-103097 vpksh=e7-1097 vpkshs=e7-101097 vsb=e7-f7 vscbib=e7-f5 vscbif=e7-20f5 vscbig=e7-30f5
    vscbih=e7-10f5 vscbiq=e7-40f5 vsf=e7-20f7 vsg=e7-30f7 vsh=e7-10f7 vsl=e7-74 vslb=e7-75 vsq=e7-40f7 vsra=e7-7e
    vsrab=e7-7f vsrl=e7-7c vsrlb=e7-7d vsumb=e7-64 vsumgf=e7-2065 vsumgh=e7-1065 vsumh=e7-1064 vsumqf=e7-2067
    vsumqg=e7-3067 vx=e7-6d wfadb=e7-0830e3 wfasb=e7-0820e3 wfaxb=e7-0840e3 wfcedb=e7-0830e8 wfcedbs=e7-1830e8
    wfcesb=e7-0820e8 wfcesbs=e7-1820e8 wfcexb=e7-0840e8 wfcexbs=e7-1840e8 wfchdb=e7-0830eb wfchdbs=e7-1830eb
    wfchedb=e7-0830ea wfchedbs=e7-1830ea wfchesb=e7-0820ea wfchesbs=e7-1820ea wfchexb=e7-0840ea wfchexbs=e7-1840ea
    wfchsb=e7-0820eb wfchsbs=e7-1820eb wfchxb=e7-0840eb wfchxbs=e7-1840eb wfddb=e7-0830e5 wfdsb=e7-0820e5
    wfdxb=e7-0840e5 wfkedb=e7-0c30e8 wfkedbs=e7-1c30e8 wfkesb=e7-0c20e8 wfkesbs=e7-1c20e8 wfkexb=e7-0c40e8
    wfkexbs=e7-1c40e8 wfkhdb=e7-0c30eb wfkhdbs=e7-1c30eb wfkhedb=e7-0c30ea wfkhedbs=e7-1c30ea wfkhesb=e7-0c20ea
    wfkhesbs=e7-1c20ea wfkhexb=e7-0c40ea wfkhexbs=e7-1c40ea wfkhsb=e7-0c20eb wfkhsbs=e7-1c20eb wfkhxb=e7-0c40eb
    wfkhxbs=e7-1c40eb wfmdb=e7-0830e7 wfmsb=e7-0820e7 wfmxb=e7-0840e7 wfsdb=e7-0830e2 wfssb=e7-0820e2
    wfsxb=e7-0840e2`,
  "v@8 x12@16 u1@35": "vlebrg=e6-02 vleg=e7-02 vstebrg=e6-0a vsteg=e7-0a",
  "v@8 x12@16 u2@34": "vlebrf=e6-03 vlef=e7-03 vstebrf=e6-0b vstef=e7-0b",
  "v@8 x12@16 u3@33": "vlebrh=e6-01 vleh=e7-01 vstebrh=e6-09 vsteh=e7-09",
  "v@8 x12@16 u4@32": `vl=e7-06 vlbb=e7-07 vlbr=e6-06 vlbrrep=e6-05 vleb=e7-00 vler=e6-07 vllebrz=e6-04 vllez=e7-04
    vlrep=e7-05 vst=e7-0e vstbr=e6-0e vsteb=e7-08 vster=e6-0f`,
  "r@8 v@12 b12@16 u4@32": "vlgv=e7-21",
  "v@8 r@12 b12@16 u4@32": "vlvg=e7-22",
  "v@8 u8@16 u8@24 u4@32": "vgm=e7-46",
  "v@8 v@12 b12@16 u4@32": "verll=e7-33 vesl=e7-30 vesra=e7-3a vesrl=e7-38 vlm=e7-36 vstm=e7-3e",
  "v@8 v@12 u16@16 u4@32": "vrep=e7-4d",
  "v@8 v@12 u4@28 u4@24": `vcdgb=e7-30c3 vcdlgb=e7-30c1 vcefb=e7-20c3 vcelfb=e7-20c1 vcfeb=e7-20c2 vcgdb=e7-30c2
    vclfeb=e7-20c0 vclgdb=e7-30c0 vfidb=e7-30c7 vfisb=e7-20c7 vledb=e7-30c5 wcdgb=e7-0830c3 wcdlgb=e7-0830c1
    wcefb=e7-0820c3 wcelfb=e7-0820c1 wcfeb=e7-0820c2 wcgdb=e7-0830c2 wclfeb=e7-0820c0 wclgdb=e7-0830c0 wfidb=e7-0830c7
    wfisb=e7-0820c7 wfixb=e7-0840c7 wflrx=e7-0840c5 wledb=e7-0830c5`,
  "v@8 v@12 u4@32 u4@24": "vistr=e7-5c",
  "v@8 v@12 u4@32 u4@28": "vfsq=e7-ce vlde=e7-c4 wfc=e7-cb wfk=e7-ca",
  "v@8 v@12 v@16 u4@24": `vfaeb=e7-82 vfaebs=e7-100082 vfaef=e7-2082 vfaefs=e7-102082 vfaeh=e7-1082 vfaehs=e7-101082
    vfaezb=e7-200082 vfaezbs=e7-300082 vfaezf=e7-202082 vfaezfs=e7-302082 vfaezh=e7-201082 vfaezhs=e7-301082
    vfeeb=e7-80 vfeef=e7-2080 vfeeh=e7-1080 vfeneb=e7-81 vfenef=e7-2081 vfeneh=e7-1081 vfmaxdb=e7-30ef vfmaxsb=e7-20ef
    vfmindb=e7-30ee vfminsb=e7-20ee wfmaxdb=e7-0830ef wfmaxsb=e7-0820ef wfmaxxb=e7-0840ef wfmindb=e7-0830ee
    wfminsb=e7-0820ee wfminxb=e7-0840ee`,
  "v@8 v@12 v@16 u4@32": `va=e7-f3 vacc=e7-f1 vavg=e7-f2 vavgl=e7-f0 verllv=e7-73 veslv=e7-70 vesrav=e7-7a
    vesrlv=e7-78 vfae=e7-82 vfee=e7-80 vfene=e7-81 vgfm=e7-b4 vme=e7-a6 vmh=e7-a3 vml=e7-a2 vmle=e7-a4 vmlh=e7-a1
    vmlo=e7-a5 vmn=e7-fe vmnl=e7-fc vmo=e7-a7 vmrh=e7-61 vmrl=e7-60 vmx=e7-ff vmxl=e7-fd vpdi=e7-84 vpk=e7-94 vs=e7-f7
    vscbi=e7-f5 vsum=e7-64 vsumg=e7-65 vsumq=e7-67`,
  "v@8 v@12 v@16 u8@24": "verimb=e7-72 verimf=e7-2072 verimg=e7-3072 verimh=e7-1072 vsld=e7-86 vsldb=e7-77 vsrd=e7-87",
  "v@8 v@12 v@16 v@32": `vacccq=e7-040000b9 vacq=e7-040000bb vfmadb=e7-0300008f vfmasb=e7-0200008f vfmsdb=e7-0300008e
    vfmssb=e7-0200008e vfnmadb=e7-0300009f vfnmasb=e7-0200009f vfnmsdb=e7-0300009e vfnmssb=e7-0200009e vgfmab=e7-bc
    vgfmaf=e7-020000bc vgfmag=e7-030000bc vgfmah=e7-010000bc vmaeb=e7-ae vmaef=e7-020000ae vmaeh=e7-010000ae
    vmahb=e7-ab vmahf=e7-020000ab vmahh=e7-010000ab vmalb=e7-aa vmaleb=e7-ac vmalef=e7-020000ac vmaleh=e7-010000ac
    vmalf=e7-020000aa vmalhb=e7-a9 vmalhf=e7-020000a9 vmalhh=e7-010000a9 vmalhw=e7-010000aa vmalob=e7-ad
    vmalof=e7-020000ad vmaloh=e7-010000ad vmaob=e7-af vmaof=e7-020000af vmaoh=e7-010000af vperm=e7-8c
    vsbcbiq=e7-040000bd vsbiq=e7-040000bf vsel=e7-8d vstrcb=e7-8a vstrcbs=e7-10008a vstrcf=e7-0200008a
    vstrcfs=e7-0210008a vstrch=e7-0100008a vstrchs=e7-0110008a vstrczb=e7-20008a vstrczbs=e7-30008a
    vstrczf=e7-0220008a vstrczfs=e7-0230008a vstrczh=e7-0120008a vstrczhs=e7-0130008a vstrsb=e7-8b vstrsf=e7-0200008b
    vstrsh=e7-0100008b vstrszb=e7-20008b vstrszf=e7-0220008b vstrszh=e7-0120008b`,
  "v@8 v@12 u12@16 u4@32 u4@28": "vftci=e7-4a",
  "v@8 v@12 u4@32 u4@28 u4@24": "vcdg=e7-c3 vcdlg=e7-c1 vcgd=e7-c2 vclgd=e7-c0 vfi=e7-c7 vfpso=e7-cc vled=e7-c5",
  "v@8 v@12 v@16 u4@32 u4@24": `vceq=e7-f8 vch=e7-fb vchl=e7-f9 vfae=e7-82 vfee=e7-80 vfene=e7-81 vpkls=e7-95
    vpks=e7-97`,
  "v@8 v@12 v@16 u4@32 u4@28": "vfa=e7-e3 vfd=e7-e5 vfm=e7-e7 vfs=e7-e2",
  "v@8 v@12 v@16 u8@24 u4@32": "verim=e7-72",
  "v@8 v@12 v@16 v@32 u4@20": `vac=e7-bb vaccc=e7-b9 vgfma=e7-bc vmae=e7-ae vmah=e7-ab vmal=e7-aa vmale=e7-ac
    vmalh=e7-a9 vmalo=e7-ad vmao=e7-af vsbcbi=e7-bd vsbi=e7-bf vstrc=e7-8a vstrs=e7-8b`,
  "v@8 v@12 v@16 v@32 u4@24": `vmslg=e7-030000b8 vstrcb=e7-8a vstrcbs=e7-10008a vstrcf=e7-0200008a vstrcfs=e7-0210008a
    vstrch=e7-0100008a vstrchs=e7-0110008a vstrczb=e7-20008a vstrczbs=e7-30008a vstrczf=e7-0220008a
    vstrczfs=e7-0230008a vstrczh=e7-0120008a vstrczhs=e7-0130008a vstrsb=e7-8b vstrsf=e7-0200008b vstrsh=e7-0100008b`,
  "v@8 v@12 v@16 u4@32 u4@28 u4@24": "vfce=e7-e8 vfch=e7-eb vfche=e7-ea vfmax=e7-ef vfmin=e7-ee",
  "v@8 v@12 v@16 v@32 u4@20 u4@24": "vmsl=e7-b8 vstrc=e7-8a vstrs=e7-8b",
  "v@8 v@12 v@16 v@32 u4@28 u4@20": "vfma=e7-8f vfms=e7-8e vfnma=e7-9f vfnms=e7-9e",
};

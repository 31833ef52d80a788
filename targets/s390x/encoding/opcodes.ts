/**
 * The opcodes of all but vectors, up to the z16. Hexadecimal and decimal floats, and branch prediction, are left out.
 *
 * @module
 */

/** In the notation of `rows.ts`. */
// deno-fmt-ignore
export const OPCODES: Readonly<Record<string, string>> = {
  "": `csch=b230- hsch=b231- ipk=b20b- nnpa=b93b- nop=47- nopr=07- palb=b248- pcc=b92c- pckmo=b928- pfpo=010a-
    pr=0101- ptff=0104- ptlb=b20d- rchp=b23b- rsch=b238- sal=b237- sam24=010c- sam31=010d- sam64=010e- schm=b23c-
    sckpf=0107- tam=010b- tend=b2f8- trap2=01ff- upt=0102- xsch=b276-`,
  "b12@16": `cfc=b21a- lbear=b2- lcctl=b284- lfas=b2bd- lfpc=b29d- lpctl=b285- lpp=b280- lpsw=82- lpswe=b2b2-
    lsctl=b287- msch=b232- pc=b218- qctri=b28e- qpaci=b28f- qsi=b286- rp=b277- sac=b219- sacf=b279- sck=b204-
    sckc=b206- sie=b214- siga=b274- spka=b20a- spt=b208- spx=b210- srnm=b299- srnmb=b2b8- srnmt=b2b9- ssch=b233-
    ssm=80- stap=b212- stbear=b201- stck=b205- stckc=b207- stcke=b278- stckf=b27c- stcps=b23a- stcrw=b239- stfl=b2b1-
    stfle=b2b0- stfpc=b29c- stidp=b202- stpt=b209- stpx=b211- stsch=b234- stsi=b27d- tabort=b2fc- tpi=b236-
    trap4=b2ff- ts=93- tsch=b235-`,
  "b20@16": "lpswey=eb-71",
  "F@24": "lzxr=b376-",
  "f@24": "lzdr=b375- lzer=b374-",
  "l4@16:8": "tp=eb-c0",
  "r@12": "nopr=07-",
  "R@24": "msta=b247-",
  "r@24": `efpc=b38c- epair=b99a- epar=b226- esair=b99b- esar=b227- esea=b99d- etnd=b2ec- iac=b224- ipm=b222-
    ptf=b9a2- sfasr=b385- sfpc=b384- ssair=b99f- ssar=b225-`,
  "r@8": "spm=04-",
  "u8@8": "svc=0a-",
  "x12@16": "nop=47-",
  "a@24 a@28": "cpya=b24d-",
  "a@24 r@28": "sar=b24e- tar=b24c-",
  "b12@16 b12@32": "lasp=e5- mvcdk=e50f- mvcrl=e50a- mvcsk=e50e- strag=e502- tprot=e501-",
  "b12@16 l8@32:8": "pka=e9- pku=e1-",
  "b12@16 s16@32": "cghsi=e558- chhsi=e554- chsi=e55c- mvghi=e548- mvhhi=e544- mvhi=e54c-",
  "b12@16 u16@32": "clfhsi=e55d- clghsi=e559- clhhsi=e555- tbegin=e560- tbeginc=e561-",
  "b12@16 u8@8": "cli=95- mc=af- mvi=92- ni=94- oi=96- stnsm=ac- stosm=ad- tm=91- xi=97-",
  "b20@16 s8@8": "agsi=eb-7a algsi=eb-7e alsi=eb-6e asi=eb-6a",
  "b20@16 u8@8": "cliy=eb-55 mviy=eb-52 niy=eb-54 oiy=eb-56 tmy=eb-51 xiy=eb-57",
  "F@24 F@28": `axbr=b34a- cxbr=b349- dxbr=b34d- kxbr=b348- lcxbr=b343- ldxbr=b345- lexbr=b346- lnxbr=b341-
    lpxbr=b340- ltxbr=b342- lxr=b365- mxbr=b34c- sqxbr=b316- sxbr=b34b-`,
  "F@24 f@28": "lxdbr=b305- lxebr=b306- mxdbr=b307-",
  "f@24 f@28": `adbr=b31a- aebr=b30a- cdbr=b319- cebr=b309- ddbr=b31d- debr=b30d- kdbr=b318- kebr=b308- lcdbr=b313-
    lcdfr=b373- lcebr=b303- ldebr=b304- lder=b324- ledbr=b344- lndbr=b311- lndfr=b371- lnebr=b301- lpdbr=b310-
    lpdfr=b370- lpebr=b3- ltdbr=b312- ltebr=b302- mdbr=b31c- mdebr=b30c- meebr=b317- sdbr=b31b- sebr=b30b- sqdbr=b315-
    sqebr=b314-`,
  "F@24 r@28": "cxfbr=b396- cxgbr=b3a6-",
  "f@24 r@28": "cdfbr=b395- cdgbr=b3a5- cefbr=b394- cegbr=b3a4- ldgr=b3c1-",
  "f@8 f@12": "ldr=28- ler=38-",
  "F@8 x12@16": "lxdb=ed-05 lxeb=ed-06 mxdb=ed-07 tcxb=ed-12",
  "f@8 x12@16": `adb=ed-1a aeb=ed-0a cdb=ed-19 ceb=ed-09 ddb=ed-1d deb=ed-0d kdb=ed-18 keb=ed-08 ld=68- lde=ed-24
    ldeb=ed-04 le=78- mdb=ed-1c mdeb=ed-0c meeb=ed-17 sdb=ed-1b seb=ed-0b sqdb=ed-15 sqeb=ed-14 std=60- ste=70-
    tcdb=ed-11 tceb=ed-10`,
  "f@8 x20@16": "ldy=ed-65 ley=ed-64 stdy=ed-67 stey=ed-66",
  "l4@16:8 l4@32:12": "ap=fa- cp=f9- dp=fd- mp=fc- mvo=f1- pack=f2- sp=fb- unpk=f3- zap=f8-",
  "l8@16:8 b12@32": `clc=d5- ed=de- edmk=df- mvc=d2- mvcin=e8- mvn=d1- mvz=d3- nc=d4- oc=d6- tr=dc- trt=dd- trtr=d0-
    unpka=ea- unpku=e2- xc=d7-`,
  "r@24 a@28": "ear=b24f-",
  "r@24 f@28": "lgdr=b3cd-",
  "R@24 R@28": `cmpsc=b263- cu12=b2a7- cu14=b9b0- cu21=b2a6- cu24=b9b1- cu41=b9b2- cu42=b9b3- cuse=b257- km=b92e-
    kmc=b92f- kmf=b92a- kmo=b92b- ppno=b93c- sortl=b938-`,
  "R@24 r@28": `csp=b250- cspg=b98a- dlgr=b987- dlr=b997- dsgfr=b91d- dsgr=b90d- esta=b24a- flogr=b983- mlgr=b986-
    mlr=b996- tre=b2a5- troo=b993- trot=b992- trte=b9bf- trto=b991- trtre=b9bd- trtt=b990-`,
  "r@24 R@28": "cksm=b241- kdsa=b93a- kimd=b93e- klmd=b93f- kmac=b91e-",
  "r@24 r@28": `agfr=b918- agr=b908- alcgr=b988- alcr=b998- algfr=b91a- algr=b90a- bakr=b240- bctgr=b946- bsa=b25a-
    bsg=b258- cgfr=b930- cgr=b920- chhr=b9cd- chlr=b9dd- clgfr=b931- clgr=b921- clhhr=b9cf- clhlr=b9df- clst=b25d-
    ecctr=b2e4- ecpga=b2ed- epctr=b2e5- epsw=b98d- ereg=b249- eregg=b90e- ipte=b221- irbm=b9ac- iske=b229- ivsk=b223-
    lbr=b926- lcgfr=b913- lcgr=b903- lgbr=b906- lgfr=b914- lghr=b907- lgr=b904- lhr=b927- llcr=b994- llgcr=b984-
    llgfr=b916- llghr=b985- llgtr=b917- llhr=b995- lngfr=b911- lngr=b901- lpgfr=b910- lpgr=b9- lrvgr=b90f- lrvr=b91f-
    ltgfr=b912- ltgr=b902- lura=b24b- lurag=b905- msgfr=b91c- msgr=b90c- msr=b252- mvpg=b254- mvst=b255- ngr=b980-
    ogr=b981- pfmf=b9af- pgin=b22e- pgout=b22f- popcnt=b9e1- pt=b228- pti=b99e- rrbe=b22a- rrbm=b9ae- scctr=b2e0-
    sgfr=b919- sgr=b909- slbgr=b989- slbr=b999- slgfr=b91b- slgr=b90b- spctr=b2e1- srst=b25e- srstu=b9be- sske=b22b-
    stura=b246- sturg=b925- tb=b22c- tpei=b9a1- xgr=b982-`,
  "r@24 r@28:16": "notgr=b966- notr=b976-",
  "R@8 b12@16": "slda=8f- sldl=8d- srda=8e- srdl=8c-",
  "r@8 b12@16": "sla=8b- sll=89- sra=8a- srl=88-",
  "r@8 p16@16": "bras=a705- brct=a706- brctg=a707-",
  "r@8 p32@16": `brasl=c005- brcth=cc06- cgfrl=c60c- cghrl=c604- cgrl=c608- chrl=c605- clgfrl=c60e- clghrl=c606-
    clgrl=c60a- clhrl=c607- clrl=c60f- crl=c60d- exrl=c6- larl=c0- lgfrl=c40c- lghrl=c404- lgrl=c408- lhrl=c405-
    llgfrl=c40e- llghrl=c406- llhrl=c402- lrl=c40d- stgrl=c40b- sthrl=c407- strl=c40f-`,
  "R@8 R@12": "clcl=0f- mvcl=0e-",
  "R@8 r@12": "dr=1d- mr=1c-",
  "r@8 r@12": `alr=1e- ar=1a- balr=05- basr=0d- bassm=0c- bctr=06- bsm=0b- clr=15- cr=19- lcr=13- lnr=11- lpr=10-
    lr=18- ltr=12- nr=14- or=16- slr=1f- sr=1b- xr=17-`,
  "r@8 s16@16": "aghi=a70b- ahi=a70a- cghi=a70f- chi=a70e- lghi=a709- lhi=a708- mghi=a70d- mhi=a70c-",
  "r@8 s32@16": `afi=c209- agfi=c208- aih=cc08- alsih=cc0a- alsihn=cc0b- cfi=c20d- cgfi=c20c- cih=cc0d- lgfi=c001-
    msfi=c201- msgfi=c2-`,
  "r@8 u16@16": `iihh=a5- iihl=a501- iilh=a502- iill=a503- llghi=a50f- llihh=a50c- llihl=a50d- llilh=a50e- llill=a50f-
    nihh=a504- nihl=a505- nilh=a506- nill=a507- oihh=a508- oihl=a509- oilh=a50a- oill=a50b- tmhh=a702- tmhl=a703-
    tmlh=a7- tmll=a701-`,
  "r@8 u32@16": `alfi=c20b- algfi=c20a- clfi=c20f- clgfi=c20e- clih=cc0f- iihf=c008- iilf=c009- lfi=c009- llgfi=c00f-
    llihf=c00e- llilf=c00f- nihf=c00a- nilf=c00b- oihf=c00c- oilf=c00d- slfi=c205- slgfi=c204- xihf=c006- xilf=c007-`,
  "R@8 x12@16": "d=5d- m=5c-",
  "r@8 x12@16": `a=5a- ah=4a- al=5e- bal=45- bas=4d- bct=46- c=59- ch=49- cl=55- cvb=4f- cvd=4e- ex=44- ic=43- l=58-
    la=41- lae=51- lh=48- lra=b1- mh=4c- ms=71- n=54- o=56- s=5b- sh=4b- sl=5f- st=50- stc=42- sth=40- x=57-`,
  "R@8 x20@16": "dl=e3-97 dlg=e3-87 dsg=e3-0d dsgf=e3-1d lpq=e3-8f mfy=e3-5c mg=e3-84 ml=e3-96 mlg=e3-86 stpq=e3-8e",
  "r@8 x20@16": `ag=e3-08 agf=e3-18 agh=e3-38 ahy=e3-7a alc=e3-98 alcg=e3-88 alg=e3-0a algf=e3-1a aly=e3-5e ay=e3-5a
    bctg=e3-46 cg=e3-20 cgf=e3-30 cgh=e3-34 chf=e3-cd chy=e3-79 clg=e3-21 clgf=e3-31 clhf=e3-cf cly=e3-55 cvbg=e3-0e
    cvby=e3-06 cvdg=e3-2e cvdy=e3-26 cy=e3-59 icy=e3-73 laey=e3-75 lat=e3-9f lay=e3-71 lb=e3-76 lbh=e3-c0 lfh=e3-ca
    lfhat=e3-c8 lg=e3-04 lgat=e3-85 lgb=e3-77 lgf=e3-14 lgg=e3-4c lgh=e3-15 lgsc=e3-4d lhh=e3-c4 lhy=e3-78 llc=e3-94
    llch=e3-c2 llgc=e3-90 llgf=e3-16 llgfat=e3-9d llgfsg=e3-48 llgh=e3-91 llgt=e3-17 llgtat=e3-9c llh=e3-95 llhh=e3-c6
    llzrgf=e3-3a lrag=e3-03 lray=e3-13 lrv=e3-1e lrvg=e3-0f lrvh=e3-1f lt=e3-12 ltg=e3-02 ltgf=e3-32 ly=e3-58
    lzrf=e3-3b lzrg=e3-2a mgh=e3-3c mhy=e3-7c msc=e3-53 msg=e3-0c msgc=e3-83 msgf=e3-1c msy=e3-51 ng=e3-80 ntstg=e3-25
    ny=e3-54 og=e3-81 oy=e3-56 sg=e3-09 sgf=e3-19 sgh=e3-39 shy=e3-7b slb=e3-99 slbg=e3-89 slg=e3-0b slgf=e3-1b
    sly=e3-5f stch=e3-c3 stcy=e3-72 stfh=e3-cb stg=e3-24 stgsc=e3-49 sthh=e3-c7 sthy=e3-70 strv=e3-3e strvg=e3-2f
    strvh=e3-3f sty=e3-50 sy=e3-5b xg=e3-82 xy=e3-57`,
  "u4@24 u4@28": "niai=b2fa-",
  "u4@8 p16@16": "brc=a704-",
  "u4@8 p32@16": "brcl=c004- pfdrl=c602-",
  "u4@8 r@12": "bcr=07-",
  "u4@8 x12@16": "bc=47-",
  "u4@8 x20@16": "bic=e3-47 pfd=e3-36",
  "a@8 a@12 b12@16": "lam=9a- stam=9b-",
  "a@8 a@12 b20@16": "lamy=eb-9a stamy=eb-9b",
  "b12@16 b12@32 r@8": "csst=c802- ectg=c801- mvcos=c8-",
  "c@8 c@12 b12@16": "lctl=b7- stctl=b6-",
  "c@8 c@12 b20@16": "lctlg=eb-2f stctg=eb-25",
  "f@16 f@24 f@28": "madbr=b31e- maebr=b30e- msdbr=b31f- msebr=b30f-",
  "f@24 f@16 f@28": "cpsdr=b372-",
  "F@24 u4@16 F@28": "fixbr=b347-",
  "f@24 u4@16 f@28": "fidbr=b35f- fiebr=b357-",
  "f@32 f@8 x12@16": "madb=ed-1e maeb=ed-0e msdb=ed-1f mseb=ed-0f",
  "k@16:8 b12@32 r@12": "mvck=d9- mvcp=da- mvcs=db-",
  "l4@16:8 b12@32 u4@12": "srp=f0-",
  "R@24 R@16 R@28": "kma=b929- kmctr=b92d-",
  "R@24 r@16 R@28": "crdte=b98f-",
  "r@24 r@16 r@28": "idte=b98e- rdp=b98b-",
  "r@24 r@28 j@16": "cgrt=b960- clgrt=b961- clrt=b973- crt=b972-",
  "r@24 r@28 m@16": "locfhr=b9e0- locgr=b9e2- locr=b9f2-",
  "R@24 R@28 r@16": "dfltcc=b939-",
  "R@24 r@28 r@16": "mgrk=b9ec-",
  "r@24 r@28 r@16": `agrk=b9e8- ahhhr=b9c8- ahhlr=b9d8- algrk=b9ea- alhhhr=b9ca- alhhlr=b9da- alrk=b9fa- ark=b9f8-
    msgrkc=b9ed- msrkc=b9fd- ncgrk=b9e5- ncrk=b9f5- ngrk=b9e4- nngrk=b964- nnrk=b974- nogrk=b966- nork=b976- nrk=b9f4-
    nxgrk=b967- nxrk=b977- ocgrk=b965- ocrk=b975- ogrk=b9e6- ork=b9f6- sgrk=b9e9- shhhr=b9c9- shhlr=b9d9- slgrk=b9eb-
    slhhhr=b9cb- slhhlr=b9db- slrk=b9fb- srk=b9f9- xgrk=b9e7- xrk=b9f7-`,
  "R@24 R@28 u4@16": "cu12=b2a7- cu14=b9b0- cu21=b2a6- cu24=b9b1-",
  "R@24 r@28 u4@16": "troo=b993- trot=b992- trte=b9bf- trto=b991- trtre=b9bd- trtt=b990-",
  "r@24 r@28 u4@16": "ipte=b221- popcnt=b9e1- ppa=b2e8- sske=b22b-",
  "r@24 u4@16 F@28": "cfxbr=b39a- cgxbr=b3aa-",
  "r@24 u4@16 f@28": "cfdbr=b399- cfebr=b398- cgdbr=b3a9- cgebr=b3a8-",
  "R@8 b12@16 b12@32": "lpd=c804- lpdg=c805-",
  "r@8 b20@16 m@12": "loc=eb-f2 locfh=eb-e0 locg=eb-e2 stoc=eb-f3 stocfh=eb-e1 stocg=eb-e3",
  "r@8 j@12 b20@16": "clgt=eb-2b clt=eb-23",
  "R@8 R@12 b12@16": "cds=bb- clcle=a9- mvcle=a8-",
  "r@8 r@12 b12@16": "bxh=86- bxle=87- cs=ba- diag=83- lm=98- sigp=ae- stm=90- trace=99-",
  "R@8 R@12 b20@16": "cdsg=eb-3e cdsy=eb-31 clclu=eb-8f mvclu=eb-8e",
  "r@8 r@12 b20@16": `bxhg=eb-44 bxleg=eb-45 csg=eb-30 csy=eb-14 ecag=eb-4c laa=eb-f8 laag=eb-e8 laal=eb-fa
    laalg=eb-ea lan=eb-f4 lang=eb-e4 lao=eb-f6 laog=eb-e6 lax=eb-f7 laxg=eb-e7 lmg=eb-04 lmh=eb-96 lmy=eb-98 rll=eb-1d
    rllg=eb-1c slag=eb-0b slak=eb-dd sllg=eb-0d sllk=eb-df srag=eb-0a srak=eb-dc srlg=eb-0c srlk=eb-de stmg=eb-24
    stmh=eb-26 stmy=eb-90 tracg=eb-0f`,
  "r@8 r@12 p16@16": "brxh=84- brxhg=ec-44 brxle=85- brxlg=ec-45",
  "r@8 r@12 s16@16": "aghik=ec-d9 ahik=ec-d8 alghsik=ec-db alhsik=ec-da",
  "r@8 s16@16 j@32": "cgit=ec-70 cit=ec-72",
  "r@8 s16@16 m@12": "locghi=ec-46 lochhi=ec-4e lochi=ec-42",
  "r@8 u16@16 j@32": "clfit=ec-73 clgit=ec-71",
  "r@8 u4@12 b12@16": "clm=bd- icm=bf- stcm=be-",
  "r@8 u4@12 b20@16": "clmh=eb-20 clmy=eb-21 icmh=eb-80 icmy=eb-81 stcmh=eb-2c stcmy=eb-2d",
  "f@24 f@16 f@28 u4@20": "didbr=b35b- diebr=b353-",
  "F@24 u4@16 F@28 u4@20": "fixbra=b347- ldxbra=b345- lexbra=b346-",
  "f@24 u4@16 f@28 u4@20": "fidbra=b35f- fiebra=b357- ledbra=b344-",
  "F@24 u4@16 r@28 u4@20": "cxfbra=b396- cxgbra=b3a6- cxgtra=b3f9- cxlfbr=b392- cxlgbr=b3a2-",
  "f@24 u4@16 r@28 u4@20": `cdfbra=b395- cdgbra=b3a5- cdgtra=b3f1- cdlfbr=b391- cdlgbr=b3a1- cefbra=b394- cegbra=b3a4-
    celfbr=b390- celgbr=b3a0-`,
  "R@24 r@16 R@28 u4@20": "crdte=b98f-",
  "r@24 r@16 r@28 u4@20": "idte=b98e- lptea=b9aa- rdp=b98b-",
  "r@24 r@28 r@16 m@20": "selfhr=b9c0- selgr=b9e3- selr=b9f0-",
  "r@24 u4@16 F@28 u4@20": "cfxbra=b39a- cgxbra=b3aa- clfxbr=b39e- clgxbr=b3ae-",
  "r@24 u4@16 f@28 u4@20": `cfdbra=b399- cfebra=b398- cgdbra=b3a9- cgebra=b3a8- clfdbr=b39d- clfebr=b39c- clgdbr=b3ad-
    clgebr=b3ac-`,
  "r@8 b12@16 r@12 b12@32": "plo=ee-",
  "r@8 r@12 b12@16 b12@32": "lmd=ef-",
  "r@8 r@12 j@32 b12@16": "cgrb=ec-e4 clgrb=ec-e5 clrb=ec-f7 crb=ec-f6",
  "r@8 r@12 j@32 p16@16": "cgrj=ec-64 clgrj=ec-65 clrj=ec-77 crj=ec-76",
  "r@8 r@12 u8@16 u8@24": "risbg=ec-55 risbgn=ec-59 risbhg=ec-5d risblg=ec-51 rnsbg=ec-54 rosbg=ec-56 rxsbg=ec-57",
  "r@8 s8@32 j@12 b12@16": "cgib=ec-fc cib=ec-fe",
  "r@8 s8@32 j@12 p16@16": "cgij=ec-7c cij=ec-7e",
  "r@8 u8@32 j@12 b12@16": "clgib=ec-fd clib=ec-ff",
  "r@8 u8@32 j@12 p16@16": "clgij=ec-7d clij=ec-7f",
  "r@8 r@12 u8@16 u8@24 u8@32": `risbg=ec-55 risbgn=ec-59 risbgnz=ec-800059 risbgz=ec-800055 risbhg=ec-5d risblg=ec-51
    rnsbg=ec-54 rosbg=ec-56 rxsbg=ec-57`,
};

; ModuleID = 'numeric.c'
source_filename = "numeric.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@a = internal unnamed_addr global [256 x [256 x float]] zeroinitializer, align 16
@b = internal unnamed_addr global [256 x [256 x float]] zeroinitializer, align 16
@c = internal unnamed_addr global [256 x [256 x float]] zeroinitializer, align 16
@composite = internal unnamed_addr global [4000000 x i8] zeroinitializer, align 16
@position = internal unnamed_addr global [64 x [3 x double]] zeroinitializer, align 16
@velocity = internal unnamed_addr global [64 x [3 x double]] zeroinitializer, align 16
@keys = internal global [524288 x i32] zeroinitializer, align 16
@.str = private unnamed_addr constant [21 x i8] c"%.1f %d %.9f %d %ld\0A\00", align 1

; Function Attrs: nofree noinline norecurse nosync nounwind memory(readwrite, argmem: none, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable
define dso_local void @multiply() local_unnamed_addr #0 {
  br label %1

1:                                                ; preds = %0, %38
  %2 = phi i64 [ 0, %0 ], [ %39, %38 ]
  %3 = getelementptr inbounds nuw [256 x float], ptr @a, i64 %2
  %4 = getelementptr inbounds nuw [256 x float], ptr @c, i64 %2
  br label %6

5:                                                ; preds = %38
  ret void

6:                                                ; preds = %1, %41
  %7 = phi i64 [ 0, %1 ], [ %42, %41 ]
  %8 = getelementptr inbounds nuw [256 x float], ptr @b, i64 %7
  %9 = getelementptr inbounds nuw float, ptr %3, i64 %7
  %10 = load float, ptr %9, align 4, !tbaa !8
  %11 = insertelement <4 x float> poison, float %10, i64 0
  %12 = shufflevector <4 x float> %11, <4 x float> poison, <4 x i32> zeroinitializer
  br label %13

13:                                               ; preds = %13, %6
  %14 = phi i64 [ 0, %6 ], [ %36, %13 ]
  %15 = getelementptr inbounds nuw float, ptr %8, i64 %14
  %16 = getelementptr inbounds nuw i8, ptr %15, i64 16
  %17 = load <4 x float>, ptr %15, align 16, !tbaa !8
  %18 = load <4 x float>, ptr %16, align 16, !tbaa !8
  %19 = getelementptr inbounds nuw float, ptr %4, i64 %14
  %20 = getelementptr inbounds nuw i8, ptr %19, i64 16
  %21 = load <4 x float>, ptr %19, align 16, !tbaa !8
  %22 = load <4 x float>, ptr %20, align 16, !tbaa !8
  %23 = tail call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %12, <4 x float> %17, <4 x float> %21)
  %24 = tail call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %12, <4 x float> %18, <4 x float> %22)
  store <4 x float> %23, ptr %19, align 16, !tbaa !8
  store <4 x float> %24, ptr %20, align 16, !tbaa !8
  %25 = or disjoint i64 %14, 8
  %26 = getelementptr inbounds nuw float, ptr %8, i64 %25
  %27 = getelementptr inbounds nuw i8, ptr %26, i64 16
  %28 = load <4 x float>, ptr %26, align 16, !tbaa !8
  %29 = load <4 x float>, ptr %27, align 16, !tbaa !8
  %30 = getelementptr inbounds nuw float, ptr %4, i64 %25
  %31 = getelementptr inbounds nuw i8, ptr %30, i64 16
  %32 = load <4 x float>, ptr %30, align 16, !tbaa !8
  %33 = load <4 x float>, ptr %31, align 16, !tbaa !8
  %34 = tail call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %12, <4 x float> %28, <4 x float> %32)
  %35 = tail call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %12, <4 x float> %29, <4 x float> %33)
  store <4 x float> %34, ptr %30, align 16, !tbaa !8
  store <4 x float> %35, ptr %31, align 16, !tbaa !8
  %36 = add nuw nsw i64 %14, 16
  %37 = icmp eq i64 %36, 256
  br i1 %37, label %41, label %13, !llvm.loop !10

38:                                               ; preds = %41
  %39 = add nuw nsw i64 %2, 1
  %40 = icmp eq i64 %39, 256
  br i1 %40, label %5, label %1, !llvm.loop !14

41:                                               ; preds = %13
  %42 = add nuw nsw i64 %7, 1
  %43 = icmp eq i64 %42, 256
  br i1 %43, label %38, label %6, !llvm.loop !15
}

; Function Attrs: nofree noinline norecurse nosync nounwind memory(readwrite, argmem: none, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable
define dso_local i32 @sieve() local_unnamed_addr #0 {
  tail call void @llvm.memset.p0.i64(ptr noundef nonnull align 16 dereferenceable(4000000) @composite, i8 0, i64 4000000, i1 false)
  br label %2

1:                                                ; preds = %17
  ret i32 %18

2:                                                ; preds = %0, %17
  %3 = phi i64 [ 2, %0 ], [ %19, %17 ]
  %4 = phi i64 [ 4, %0 ], [ %20, %17 ]
  %5 = phi i32 [ 0, %0 ], [ %18, %17 ]
  %6 = getelementptr inbounds nuw i8, ptr @composite, i64 %3
  %7 = load i8, ptr %6, align 1, !tbaa !16
  %8 = icmp eq i8 %7, 0
  br i1 %8, label %9, label %17

9:                                                ; preds = %2
  %10 = add nsw i32 %5, 1
  %11 = icmp samesign ult i64 %3, 2000000
  br i1 %11, label %12, label %17

12:                                               ; preds = %9, %12
  %13 = phi i64 [ %15, %12 ], [ %4, %9 ]
  %14 = getelementptr inbounds nuw i8, ptr @composite, i64 %13
  store i8 1, ptr %14, align 1, !tbaa !16
  %15 = add nuw nsw i64 %13, %3
  %16 = icmp samesign ult i64 %15, 4000000
  br i1 %16, label %12, label %17, !llvm.loop !17

17:                                               ; preds = %12, %9, %2
  %18 = phi i32 [ %5, %2 ], [ %10, %9 ], [ %10, %12 ]
  %19 = add nuw nsw i64 %3, 1
  %20 = add nuw nsw i64 %4, 2
  %21 = icmp eq i64 %19, 4000000
  br i1 %21, label %1, label %2, !llvm.loop !18
}

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #1

; Function Attrs: nofree noinline norecurse nounwind memory(readwrite, argmem: none, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable
define dso_local void @advance() local_unnamed_addr #2 {
  br label %1

1:                                                ; preds = %0, %11
  %2 = phi i64 [ 0, %0 ], [ %12, %11 ]
  %3 = getelementptr inbounds nuw [3 x double], ptr @position, i64 %2
  %4 = getelementptr inbounds nuw [3 x double], ptr @velocity, i64 %2
  %5 = getelementptr inbounds nuw i8, ptr %3, i64 16
  %6 = load double, ptr %5, align 8, !tbaa !19
  %7 = load <2 x double>, ptr %3, align 8, !tbaa !19
  %8 = load <2 x double>, ptr %4, align 8, !tbaa !19
  %9 = getelementptr inbounds nuw i8, ptr %4, i64 16
  %10 = load double, ptr %9, align 8, !tbaa !19
  br label %61

11:                                               ; preds = %61
  store <2 x double> %85, ptr %4, align 8, !tbaa !19
  store double %90, ptr %9, align 8, !tbaa !19
  %12 = add nuw nsw i64 %2, 1
  %13 = icmp eq i64 %12, 64
  br i1 %13, label %14, label %1, !llvm.loop !21

14:                                               ; preds = %11, %14
  %15 = phi i64 [ %59, %14 ], [ 0, %11 ]
  %16 = or disjoint i64 %15, 1
  %17 = getelementptr inbounds nuw [3 x double], ptr @velocity, i64 %15
  %18 = getelementptr inbounds nuw [3 x double], ptr @velocity, i64 %16
  %19 = getelementptr inbounds nuw [3 x double], ptr @position, i64 %15
  %20 = getelementptr inbounds nuw [3 x double], ptr @position, i64 %16
  %21 = load double, ptr %17, align 16, !tbaa !19
  %22 = load double, ptr %18, align 8, !tbaa !19
  %23 = insertelement <2 x double> poison, double %21, i64 0
  %24 = insertelement <2 x double> %23, double %22, i64 1
  %25 = load double, ptr %19, align 16, !tbaa !19
  %26 = load double, ptr %20, align 8, !tbaa !19
  %27 = insertelement <2 x double> poison, double %25, i64 0
  %28 = insertelement <2 x double> %27, double %26, i64 1
  %29 = getelementptr inbounds nuw i8, ptr %17, i64 8
  %30 = getelementptr inbounds nuw i8, ptr %18, i64 8
  %31 = load double, ptr %29, align 8, !tbaa !19
  %32 = load double, ptr %30, align 16, !tbaa !19
  %33 = insertelement <2 x double> poison, double %31, i64 0
  %34 = insertelement <2 x double> %33, double %32, i64 1
  %35 = getelementptr inbounds nuw i8, ptr %19, i64 8
  %36 = getelementptr inbounds nuw i8, ptr %20, i64 8
  %37 = load double, ptr %35, align 8, !tbaa !19
  %38 = load double, ptr %36, align 16, !tbaa !19
  %39 = insertelement <2 x double> poison, double %37, i64 0
  %40 = insertelement <2 x double> %39, double %38, i64 1
  %41 = getelementptr inbounds nuw i8, ptr %17, i64 16
  %42 = getelementptr inbounds nuw i8, ptr %18, i64 16
  %43 = load double, ptr %41, align 16, !tbaa !19
  %44 = load double, ptr %42, align 8, !tbaa !19
  %45 = insertelement <2 x double> poison, double %43, i64 0
  %46 = insertelement <2 x double> %45, double %44, i64 1
  %47 = getelementptr inbounds nuw i8, ptr %19, i64 16
  %48 = getelementptr inbounds nuw i8, ptr %20, i64 16
  %49 = load double, ptr %47, align 16, !tbaa !19
  %50 = load double, ptr %48, align 8, !tbaa !19
  %51 = insertelement <2 x double> poison, double %49, i64 0
  %52 = insertelement <2 x double> %51, double %50, i64 1
  %53 = tail call <2 x double> @llvm.fmuladd.v2f64(<2 x double> %46, <2 x double> splat (double 1.000000e-03), <2 x double> %52)
  %54 = shufflevector <2 x double> %24, <2 x double> %34, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %55 = shufflevector <2 x double> %28, <2 x double> %40, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %56 = tail call <4 x double> @llvm.fmuladd.v4f64(<4 x double> %54, <4 x double> splat (double 1.000000e-03), <4 x double> %55)
  %57 = shufflevector <2 x double> %53, <2 x double> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %58 = shufflevector <4 x double> %56, <4 x double> %57, <6 x i32> <i32 0, i32 2, i32 4, i32 1, i32 3, i32 5>
  store <6 x double> %58, ptr %19, align 16, !tbaa !19
  %59 = add nuw i64 %15, 2
  %60 = icmp eq i64 %59, 64
  br i1 %60, label %93, label %14, !llvm.loop !22

61:                                               ; preds = %1, %61
  %62 = phi double [ %10, %1 ], [ %90, %61 ]
  %63 = phi i64 [ 0, %1 ], [ %91, %61 ]
  %64 = phi <2 x double> [ %8, %1 ], [ %85, %61 ]
  %65 = getelementptr inbounds nuw [3 x double], ptr @position, i64 %63
  %66 = getelementptr inbounds nuw i8, ptr %65, i64 16
  %67 = load double, ptr %66, align 8, !tbaa !19
  %68 = fsub double %67, %6
  %69 = load <2 x double>, ptr %65, align 8, !tbaa !19
  %70 = fsub <2 x double> %69, %7
  %71 = extractelement <2 x double> %70, i64 0
  %72 = tail call double @llvm.fmuladd.f64(double %71, double %71, double 1.000000e-02)
  %73 = extractelement <2 x double> %70, i64 1
  %74 = tail call double @llvm.fmuladd.f64(double %73, double %73, double %72)
  %75 = tail call double @llvm.fmuladd.f64(double %68, double %68, double %74)
  %76 = tail call double @sqrt(double noundef %75) #10, !tbaa !4
  %77 = fmul <2 x double> %70, splat (double 1.000000e-03)
  %78 = tail call double @sqrt(double noundef %75) #10, !tbaa !4
  %79 = insertelement <2 x double> poison, double %75, i64 0
  %80 = shufflevector <2 x double> %79, <2 x double> poison, <2 x i32> zeroinitializer
  %81 = insertelement <2 x double> poison, double %76, i64 0
  %82 = insertelement <2 x double> %81, double %78, i64 1
  %83 = fmul <2 x double> %80, %82
  %84 = fdiv <2 x double> %77, %83
  %85 = fadd <2 x double> %64, %84
  %86 = fmul double %68, 1.000000e-03
  %87 = tail call double @sqrt(double noundef %75) #10, !tbaa !4
  %88 = fmul double %75, %87
  %89 = fdiv double %86, %88
  %90 = fadd double %62, %89
  %91 = add nuw nsw i64 %63, 1
  %92 = icmp eq i64 %91, 64
  br i1 %92, label %11, label %61, !llvm.loop !23

93:                                               ; preds = %14
  ret void
}

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare double @llvm.fmuladd.f64(double, double, double) #3

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(errnomem: write)
declare double @sqrt(double noundef) local_unnamed_addr #4

; Function Attrs: nofree noinline nosync nounwind memory(argmem: readwrite) uwtable
define dso_local void @quicksort(ptr noundef captures(none) %0, i32 noundef %1) local_unnamed_addr #5 {
  %3 = icmp slt i32 %1, 2
  br i1 %3, label %41, label %4

4:                                                ; preds = %2, %37
  %5 = phi i32 [ %39, %37 ], [ %1, %2 ]
  %6 = phi ptr [ %23, %37 ], [ %0, %2 ]
  %7 = lshr i32 %5, 1
  %8 = zext nneg i32 %7 to i64
  %9 = getelementptr inbounds nuw i32, ptr %6, i64 %8
  %10 = load i32, ptr %9, align 4, !tbaa !4
  br label %11

11:                                               ; preds = %33, %4
  %12 = phi i32 [ %5, %4 ], [ %35, %33 ]
  %13 = phi i64 [ 0, %4 ], [ %36, %33 ]
  %14 = shl i64 %13, 32
  %15 = ashr exact i64 %14, 32
  br label %16

16:                                               ; preds = %16, %11
  %17 = phi i64 [ %21, %16 ], [ %15, %11 ]
  %18 = getelementptr inbounds i32, ptr %6, i64 %17
  %19 = load i32, ptr %18, align 4, !tbaa !4
  %20 = icmp slt i32 %19, %10
  %21 = add nsw i64 %17, 1
  br i1 %20, label %16, label %22, !llvm.loop !24

22:                                               ; preds = %16
  %23 = getelementptr inbounds i32, ptr %6, i64 %17
  %24 = sext i32 %12 to i64
  br label %25

25:                                               ; preds = %22, %25
  %26 = phi i64 [ %24, %22 ], [ %27, %25 ]
  %27 = add nsw i64 %26, -1
  %28 = getelementptr inbounds i32, ptr %6, i64 %27
  %29 = load i32, ptr %28, align 4, !tbaa !4
  %30 = icmp sgt i32 %29, %10
  br i1 %30, label %25, label %31, !llvm.loop !25

31:                                               ; preds = %25
  %32 = icmp slt i64 %17, %27
  br i1 %32, label %33, label %37

33:                                               ; preds = %31
  %34 = getelementptr inbounds i32, ptr %6, i64 %27
  %35 = trunc nsw i64 %27 to i32
  store i32 %29, ptr %23, align 4, !tbaa !4
  store i32 %19, ptr %34, align 4, !tbaa !4
  %36 = add nsw i64 %17, 1
  br label %11

37:                                               ; preds = %31
  %38 = trunc nsw i64 %17 to i32
  tail call void @quicksort(ptr noundef nonnull %6, i32 noundef %38)
  %39 = sub nsw i32 %5, %38
  %40 = icmp slt i32 %39, 2
  br i1 %40, label %41, label %4

41:                                               ; preds = %37, %2
  ret void
}

; Function Attrs: nofree noinline nosync nounwind memory(none) uwtable
define dso_local i64 @queens(i32 noundef %0, i32 noundef %1, i32 noundef %2, i32 noundef %3) local_unnamed_addr #6 {
  %5 = icmp eq i32 %2, %0
  %6 = zext i1 %5 to i64
  %7 = or i32 %2, %1
  %8 = or i32 %7, %3
  %9 = xor i32 %8, -1
  %10 = and i32 %0, %9
  %11 = icmp eq i32 %10, 0
  br i1 %11, label %12, label %14

12:                                               ; preds = %14, %4
  %13 = phi i64 [ %6, %4 ], [ %25, %14 ]
  ret i64 %13

14:                                               ; preds = %4, %14
  %15 = phi i64 [ %25, %14 ], [ %6, %4 ]
  %16 = phi i32 [ %27, %14 ], [ %10, %4 ]
  %17 = sub i32 0, %16
  %18 = and i32 %16, %17
  %19 = or i32 %18, %1
  %20 = shl i32 %19, 1
  %21 = or i32 %18, %2
  %22 = or i32 %18, %3
  %23 = lshr i32 %22, 1
  %24 = tail call i64 @queens(i32 noundef %0, i32 noundef %20, i32 noundef %21, i32 noundef %23)
  %25 = add nsw i64 %24, %15
  %26 = add i32 %16, -1
  %27 = and i32 %26, %16
  %28 = icmp eq i32 %27, 0
  br i1 %28, label %12, label %14, !llvm.loop !26
}

; Function Attrs: nofree nounwind uwtable
define dso_local noundef i32 @main() local_unnamed_addr #7 {
  br label %1

1:                                                ; preds = %0, %1
  %2 = phi i32 [ 0, %0 ], [ %18, %1 ]
  %3 = trunc nuw i32 %2 to i16
  %4 = urem i16 %3, 17
  %5 = uitofp nneg i16 %4 to float
  %6 = lshr i32 %2, 8
  %7 = zext nneg i32 %6 to i64
  %8 = getelementptr inbounds nuw [256 x float], ptr @a, i64 %7
  %9 = and i32 %2, 255
  %10 = zext nneg i32 %9 to i64
  %11 = getelementptr inbounds nuw float, ptr %8, i64 %10
  store float %5, ptr %11, align 4, !tbaa !8
  %12 = urem i16 %3, 5
  %13 = zext nneg i16 %12 to i32
  %14 = add nsw i32 %13, -2
  %15 = sitofp i32 %14 to float
  %16 = getelementptr inbounds nuw [256 x float], ptr @b, i64 %7
  %17 = getelementptr inbounds nuw float, ptr %16, i64 %10
  store float %15, ptr %17, align 4, !tbaa !8
  %18 = add nuw nsw i32 %2, 1
  %19 = icmp eq i32 %18, 65536
  br i1 %19, label %20, label %1, !llvm.loop !27

20:                                               ; preds = %1, %20
  %21 = phi i32 [ %34, %20 ], [ 0, %1 ]
  %22 = phi <2 x i16> [ %35, %20 ], [ <i16 0, i16 1>, %1 ]
  %23 = trunc i32 %21 to i8
  %24 = mul nuw <2 x i16> %22, splat (i16 37)
  %25 = urem <2 x i16> %24, splat (i16 101)
  %26 = uitofp nneg <2 x i16> %25 to <2 x double>
  %27 = fdiv <2 x double> %26, splat (double 1.000000e+01)
  %28 = udiv i8 %23, 3
  %29 = zext nneg i8 %28 to i64
  %30 = getelementptr inbounds nuw [3 x double], ptr @position, i64 %29
  %31 = urem i8 %23, 3
  %32 = zext nneg i8 %31 to i64
  %33 = getelementptr inbounds nuw double, ptr %30, i64 %32
  store <2 x double> %27, ptr %33, align 8, !tbaa !19
  %34 = add nuw i32 %21, 2
  %35 = add <2 x i16> %22, splat (i16 2)
  %36 = icmp eq i32 %34, 192
  br i1 %36, label %37, label %20, !llvm.loop !28

37:                                               ; preds = %20
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  tail call void @multiply()
  %38 = tail call i32 @sieve()
  %39 = tail call i32 @sieve()
  %40 = tail call i32 @sieve()
  %41 = tail call i32 @sieve()
  %42 = tail call i32 @sieve()
  %43 = tail call i32 @sieve()
  %44 = tail call i32 @sieve()
  %45 = tail call i32 @sieve()
  br label %46

46:                                               ; preds = %37, %46
  %47 = phi i32 [ 0, %37 ], [ %48, %46 ]
  tail call void @advance()
  %48 = add nuw nsw i32 %47, 1
  %49 = icmp eq i32 %48, 4000
  br i1 %49, label %94, label %46, !llvm.loop !29

50:                                               ; preds = %94
  tail call void @quicksort(ptr noundef nonnull @keys, i32 noundef 524288)
  br label %51

51:                                               ; preds = %51, %50
  %52 = phi i64 [ 0, %50 ], [ %63, %51 ]
  %53 = phi i32 [ %102, %50 ], [ %59, %51 ]
  %54 = mul i32 %53, 1664525
  %55 = add i32 %54, 1013904223
  %56 = lshr i32 %55, 4
  %57 = getelementptr inbounds nuw i32, ptr @keys, i64 %52
  store i32 %56, ptr %57, align 8, !tbaa !4
  %58 = mul i32 %55, 1664525
  %59 = add i32 %58, 1013904223
  %60 = lshr i32 %59, 4
  %61 = getelementptr inbounds nuw i32, ptr @keys, i64 %52
  %62 = getelementptr inbounds nuw i8, ptr %61, i64 4
  store i32 %60, ptr %62, align 4, !tbaa !4
  %63 = add nuw nsw i64 %52, 2
  %64 = icmp eq i64 %63, 524288
  br i1 %64, label %65, label %51, !llvm.loop !30

65:                                               ; preds = %51
  tail call void @quicksort(ptr noundef nonnull @keys, i32 noundef 524288)
  br label %66

66:                                               ; preds = %66, %65
  %67 = phi i64 [ 0, %65 ], [ %78, %66 ]
  %68 = phi i32 [ %59, %65 ], [ %74, %66 ]
  %69 = mul i32 %68, 1664525
  %70 = add i32 %69, 1013904223
  %71 = lshr i32 %70, 4
  %72 = getelementptr inbounds nuw i32, ptr @keys, i64 %67
  store i32 %71, ptr %72, align 8, !tbaa !4
  %73 = mul i32 %70, 1664525
  %74 = add i32 %73, 1013904223
  %75 = lshr i32 %74, 4
  %76 = getelementptr inbounds nuw i32, ptr @keys, i64 %67
  %77 = getelementptr inbounds nuw i8, ptr %76, i64 4
  store i32 %75, ptr %77, align 4, !tbaa !4
  %78 = add nuw nsw i64 %67, 2
  %79 = icmp eq i64 %78, 524288
  br i1 %79, label %80, label %66, !llvm.loop !30

80:                                               ; preds = %66
  tail call void @quicksort(ptr noundef nonnull @keys, i32 noundef 524288)
  %81 = add nsw i32 %39, %38
  %82 = add nsw i32 %40, %81
  %83 = add nsw i32 %41, %82
  %84 = add nsw i32 %42, %83
  %85 = add nsw i32 %43, %84
  %86 = add nsw i32 %44, %85
  %87 = add nsw i32 %45, %86
  %88 = load float, ptr getelementptr inbounds nuw (i8, ptr @c, i64 7204), align 4, !tbaa !8
  %89 = fpext float %88 to double
  %90 = load double, ptr getelementptr inbounds nuw (i8, ptr @position, i64 128), align 16, !tbaa !19
  %91 = load i32, ptr getelementptr inbounds nuw (i8, ptr @keys, i64 49380), align 4, !tbaa !4
  %92 = tail call i64 @queens(i32 noundef 8191, i32 noundef 0, i32 noundef 0, i32 noundef 0)
  %93 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str, double noundef %89, i32 noundef %87, double noundef %90, i32 noundef %91, i64 noundef %92)
  ret i32 0

94:                                               ; preds = %46, %94
  %95 = phi i64 [ %106, %94 ], [ 0, %46 ]
  %96 = phi i32 [ %102, %94 ], [ 1, %46 ]
  %97 = mul i32 %96, 1664525
  %98 = add i32 %97, 1013904223
  %99 = lshr i32 %98, 4
  %100 = getelementptr inbounds nuw i32, ptr @keys, i64 %95
  store i32 %99, ptr %100, align 8, !tbaa !4
  %101 = mul i32 %98, 1664525
  %102 = add i32 %101, 1013904223
  %103 = lshr i32 %102, 4
  %104 = getelementptr inbounds nuw i32, ptr @keys, i64 %95
  %105 = getelementptr inbounds nuw i8, ptr %104, i64 4
  store i32 %103, ptr %105, align 4, !tbaa !4
  %106 = add nuw nsw i64 %95, 2
  %107 = icmp eq i64 %106, 524288
  br i1 %107, label %50, label %94, !llvm.loop !30
}

; Function Attrs: nofree nounwind
declare noundef i32 @printf(ptr noundef readonly captures(none), ...) local_unnamed_addr #8

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <4 x float> @llvm.fmuladd.v4f32(<4 x float>, <4 x float>, <4 x float>) #9

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <2 x double> @llvm.fmuladd.v2f64(<2 x double>, <2 x double>, <2 x double>) #9

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <4 x double> @llvm.fmuladd.v4f64(<4 x double>, <4 x double>, <4 x double>) #9

attributes #0 = { nofree noinline norecurse nosync nounwind memory(readwrite, argmem: none, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #2 = { nofree noinline norecurse nounwind memory(readwrite, argmem: none, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { mustprogress nocallback nofree nounwind willreturn memory(errnomem: write) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { nofree noinline nosync nounwind memory(argmem: readwrite) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { nofree noinline nosync nounwind memory(none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { nofree nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { nofree nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #9 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #10 = { nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{!9, !9, i64 0}
!9 = !{!"float", !6, i64 0}
!10 = distinct !{!10, !11, !12, !13}
!11 = !{!"llvm.loop.mustprogress"}
!12 = !{!"llvm.loop.isvectorized", i32 1}
!13 = !{!"llvm.loop.unroll.runtime.disable"}
!14 = distinct !{!14, !11}
!15 = distinct !{!15, !11}
!16 = !{!6, !6, i64 0}
!17 = distinct !{!17, !11}
!18 = distinct !{!18, !11}
!19 = !{!20, !20, i64 0}
!20 = !{!"double", !6, i64 0}
!21 = distinct !{!21, !11}
!22 = distinct !{!22, !11, !12, !13}
!23 = distinct !{!23, !11}
!24 = distinct !{!24, !11}
!25 = distinct !{!25, !11}
!26 = distinct !{!26, !11}
!27 = distinct !{!27, !11}
!28 = distinct !{!28, !11, !12, !13}
!29 = distinct !{!29, !11}
!30 = distinct !{!30, !11}

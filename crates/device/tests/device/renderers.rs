//! Renderer strings in the forms that drivers give them.

use drypoint_device::Gpu;

/// A renderer string, then its vendor, model and family.
const TABLE: &str = "
NVIDIA H100 80GB HBM3/PCIe/SSE2 | NVIDIA | H100 80GB HBM3 |
NVIDIA GeForce RTX 4090 | NVIDIA | GeForce RTX 4090 |
GeForce GTX 1080 Ti/PCIe/SSE2 | NVIDIA | GeForce GTX 1080 Ti |
Tesla T4/PCIe/SSE2 | NVIDIA | Tesla T4 |
Quadro RTX 4000/PCIe/SSE2 | NVIDIA | Quadro RTX 4000 |
NVIDIA A100-SXM4-80GB | NVIDIA | A100-SXM4-80GB |
NVIDIA Tegra Orin (nvgpu)/integrated | NVIDIA | Tegra Orin |
NV137 | NVIDIA | NV137 |
D3D12 (NVIDIA GeForce RTX 3080) | NVIDIA | GeForce RTX 3080 |
zink Vulkan 1.3(NVIDIA GeForce RTX 3060 (NVIDIA_PROPRIETARY)) | NVIDIA | GeForce RTX 3060 |
ANGLE (NVIDIA, NVIDIA GeForce GTX 1650 Direct3D11 vs_5_0 ps_5_0, D3D11) | NVIDIA | GeForce GTX 1650 |
AMD Radeon RX 6800 XT (navi21, LLVM 15.0.6, DRM 3.49, 6.1.0-18-amd64) | AMD | Radeon RX 6800 XT |
AMD Radeon RX 7900 XTX (RADV NAVI31) | AMD | Radeon RX 7900 XTX |
AMD Radeon(TM) Graphics | AMD | Radeon Graphics |
Radeon RX 580 Series | AMD | Radeon RX 580 Series |
AMD Radeon Pro 5500M OpenGL Engine | AMD | Radeon Pro 5500M |
ATI Radeon HD 5770 | AMD | Radeon HD 5770 |
AMD Instinct MI300X | AMD | Instinct MI300X |
Samsung Xclipse 920 | AMD | Xclipse 920 |
ANGLE (Samsung Xclipse 940) on Vulkan 1.3.231 | AMD | Xclipse 940 |
Mesa Intel(R) UHD Graphics 620 (KBL GT2) | Intel | UHD Graphics 620 |
Intel(R) Iris(R) Xe Graphics | Intel | Iris Xe Graphics |
Intel(R) Arc(tm) A770 Graphics (DG2) | Intel | Arc A770 Graphics |
Mesa DRI Intel(R) Haswell Mobile | Intel | Haswell Mobile |
Apple M1 | Apple | M1 | Apple M
Apple M2 Max (G14C B1) | Apple | M2 Max | Apple M
Apple A15 GPU | Apple | A15 | Apple A
Apple A12Z GPU | Apple | A12Z | Apple A
Apple A17 Pro GPU | Apple | A17 Pro | Apple A
ANGLE (Apple, ANGLE Metal Renderer: Apple M3 Pro, Unspecified Version) | Apple | M3 Pro | Apple M
Adreno (TM) 330 | Qualcomm | Adreno 330 | Adreno 300
Adreno (TM) 506 | Qualcomm | Adreno 506 | Adreno 500
Adreno (TM) 642L | Qualcomm | Adreno 642L | Adreno 600
Adreno (TM) 740 | Qualcomm | Adreno 740 | Adreno 700
Turnip Adreno (TM) 830 | Qualcomm | Adreno 830 | Adreno 800
Qualcomm(R) Adreno(TM) X1-85 GPU | Qualcomm | Adreno X1-85 | Adreno X1
FD630 | Qualcomm | Adreno 630 | Adreno 600
Mali-400 MP | Arm | Mali-400 | Utgard
Mali450 | Arm | Mali-450 | Utgard
Mali-T628 | Arm | Mali-T628 | Midgard
Mali-T860 (Panfrost) | Arm | Mali-T860 | Midgard
Mali-G31 | Arm | Mali-G31 | Bifrost
Mali-G52 MC2 | Arm | Mali-G52 | Bifrost
Mali-G71 | Arm | Mali-G71 | Bifrost
Mali-G72 MP3 | Arm | Mali-G72 | Bifrost
Mali-G76 | Arm | Mali-G76 | Bifrost
Mali-G57 MC2 | Arm | Mali-G57 | Valhall
Mali-G68 | Arm | Mali-G68 | Valhall
Mali-G78AE | Arm | Mali-G78AE | Valhall
Mali-G310 | Arm | Mali-G310 | Valhall
Mali-G610 MC6 | Arm | Mali-G610 | Valhall
Mali-G710 | Arm | Mali-G710 | Valhall
Mali-G715-Immortalis MC11 | Arm | Mali-G715 | Valhall
Mali-G720 MC7 | Arm | Mali-G720 | 5th generation
Immortalis-G720 MC12 | Arm | Immortalis-G720 | 5th generation
Mali-G925-Immortalis MC12 | Arm | Mali-G925 | 5th generation
PowerVR SGX 544MP | PowerVR | PowerVR SGX 544MP | Series5
PowerVR Rogue G6200 | PowerVR | PowerVR Rogue G6200 | Series6
PowerVR Rogue GE8320 | PowerVR | PowerVR Rogue GE8320 | Series8
PowerVR Rogue GM9446 | PowerVR | PowerVR Rogue GM9446 | Series9
PowerVR B-Series BXE-4-32 | PowerVR | PowerVR B-Series BXE-4-32 | B-Series
PowerVR D-Series DXT-48-1536 | PowerVR | PowerVR D-Series DXT-48-1536 | D-Series
llvmpipe (LLVM 15.0.6, 256 bits) | software | llvmpipe |
softpipe | software | softpipe |
SwiftShader Device (Subzero) | software | SwiftShader Device |
ANGLE (Google, Vulkan 1.3.0 (SwiftShader Device (Subzero) (0x0000C0DE)), SwiftShader driver) | software | SwiftShader Device |
Apple Software Renderer | software | Software Renderer |
Microsoft Basic Render Driver | software | Microsoft Basic Render Driver |
V3D 4.2 | unknown | |
Innovative Animation Accelerator | unknown | |
 | unknown | |";

#[test]
fn vendor_model_and_family_are_read_from_whole_words_and_numbers() {
    let describe = |renderer: &str| {
        let Gpu { vendor, model, family } = Gpu::parse(renderer);
        [vendor.to_string(), model.unwrap_or_default(), family.unwrap_or_default()]
    };
    let rows = TABLE.lines().skip(1).map(|line| line.split('|').map(str::trim).collect::<Vec<_>>());
    let wrong: Vec<_> = rows.filter(|row| describe(row[0]) != row[1..]).map(|row| (row[0], describe(row[0]))).collect();
    assert_eq!(wrong, []);
}

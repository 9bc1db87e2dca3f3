credit: >-
  ChestX-ray14, from the NIH Clinical Center (https://nihcc.app.box.com/v/ChestXray-NIHCC), by X. Wang
  and others (CVPR 2017). Its labels were mined from radiologists' reports. The validation split is
  cut by patient.
reader: nih_cxr14
images: 112120
pool: 86524
test: 25596
layout:
  files: 'images_\d{3}\.(tar\.gz|tar|tgz|zip)|\d{8}_\d{3}\.png'
  names: '(\d{8}_\d{3}\.png)$'
settings:
  classes: [Atelectasis, Cardiomegaly, Effusion, Infiltration, Mass, Nodule, Pneumonia,
    Pneumothorax, Consolidation, Edema, Emphysema, Fibrosis, Pleural Thickening, Hernia, No Finding]
  task: multi-label
  split: {validation: 0.1}
  size: 224
  augment: [hflip, shift]
labelers: [biomedclip, pubmedclip, siglip, siglip2]
question:
  templates: ['this is a photo of {}', '{} presented in image']
  prompts:
    normal: [a normal chest X-ray, a chest X-ray with no finding]
    abnormal: [an abnormal chest X-ray, a chest X-ray with signs of disease]
  covers:
    normal: [No Finding]
    abnormal: [Atelectasis, Cardiomegaly, Effusion, Infiltration, Mass, Nodule, Pneumonia,
      Pneumothorax, Consolidation, Edema, Emphysema, Fibrosis, Pleural Thickening, Hernia]
mirrors:
  - https://nihcc.box.com/shared/static/{token}.gz
  - https://nihcc.app.box.com/index.php?rm=box_download_shared_file&vanity_name=ChestXray-NIHCC&file_id=f_{id}
  - https://huggingface.co/datasets/alkzar90/NIH-Chest-X-ray-dataset/resolve/36778e3b0e4f4b4fad31d1728d6190f3eda5b543/data/{path}
# The last mirror packs the images as zips, and its table differs in one word of the header.
files:
  - - {name: Data_Entry_2017_v2020.csv, id: 219760887468, bytes: 9003496,
       sha256: 'c69a6daca3549af707ca9cacbdf9f9a7b6a9188e8c61157df653520bb72d8eb1'}
    - {name: Data_Entry_2017_v2020.csv, path: Data_Entry_2017_v2020.csv, bytes: 9003499,
       sha256: 'dc1d2df67fdc1c5a7601d48699cda2b13dc2c4841488b4183dcf04884dbaca11'}
  - {name: train_val_list.txt, id: 256056636701, path: train_val_list.txt, bytes: 1470907,
     sha256: '61fbe896321c1c1c8b75f3e4f3a08e4fef6486d95ef8a667c31d4d60dca6cb81'}
  - {name: test_list.txt, id: 256055473534, path: test_list.txt, bytes: 435131,
     sha256: '38ca5ef7f756092946f57c1a59faca882ed589a1ab1f72590b45dc06c6d5e1cc'}
  - - {name: images_001.tar.gz, token: vfk49d74nhbxq3nqjg0900w5nvkorp5c, id: 219764235225, bytes: 2008470987,
       md5: 'fe8ed0a6961412fddcbb3603c11b3698'}
    - {name: images_001.zip, path: images/images_001.zip, bytes: 2010553014,
       sha256: '9d88bf7cd51536d6ad75661d8fe889ca344df8537edb7f0abb291c1b6653caac'}
  - - {name: images_002.tar.gz, token: i28rlmbvmfjbl8p2n3ril0pptcmcu9d1, id: 219767703471, bytes: 3952623504,
       md5: 'ab07a2d7cbe6f65ddd97b4ed7bde10bf'}
    - {name: images_002.zip, path: images/images_002.zip, bytes: 3952086082,
       sha256: 'ba53b938b22d600afd0916f3368a9862bf352b82587fce695802e59233ab8d4e'}
  - - {name: images_003.tar.gz, token: f1t00wrtdk94satdfb9olcolqx20z2jp, id: 219770039352, bytes: 3929234850,
       md5: '2301d03bde4c246388bad3876965d574'}
    - {name: images_003.zip, path: images/images_003.zip, bytes: 3933374676,
       sha256: 'd8eb39e2fddc42ca7181c83ebecc9ffc4ea502bb12e33cc65753818e43e9c976'}
  - - {name: images_004.tar.gz, token: 0aowwzs5lhjrceb3qp67ahp0rd1l1etg, id: 221185642661, bytes: 3838903983,
       md5: '9f1b7f5aae01b13f4bc8e2c44a4b8ef6'}
    - {name: images_004.zip, path: images/images_004.zip, bytes: 3843097813,
       sha256: '4067730a77adade8ebbea83fd28f882bfabe7cca8fdd948978b0de8cb5f51329'}
  - - {name: images_005.tar.gz, token: v5e3goj22zr6h8tzualxfsqlqaygfbsn, id: 219776556743, bytes: 3935496531,
       md5: '1861f3cd0ef7734df8104f2b0309023b'}
    - {name: images_005.zip, path: images/images_005.zip, bytes: 3939677731,
       sha256: 'c130b87084b1a122b66d45043e32276f1aa29ba71aa710f35ee78ca1158a0569'}
  - - {name: images_006.tar.gz, token: asi7ikud9jwnkrnkj99jnpfkjdes7l6l, id: 219777758783, bytes: 3986301172,
       md5: '456b53a8b351afd92a35bc41444c58c8'}
    - {name: images_006.zip, path: images/images_006.zip, bytes: 3985815542,
       sha256: 'f8195557de196c6657a34a13c4c73522ff271386b63ff2f3abe7112e5b7da679'}
  - - {name: images_007.tar.gz, token: jn1b4mw4n6lnh74ovmcjb8y48h8xj07n, id: 220610700915, bytes: 4016328426,
       md5: '1075121ea20a137b87f290d6a4a5965e'}
    - {name: images_007.zip, path: images/images_007.zip, bytes: 4015817466,
       sha256: '337a3a66c0f4d2163349a4ea1f4f02b2f9313b52519f68ec1c969627b03ef36c'}
  - - {name: images_008.tar.gz, token: tvpxmn7qyrgl0w8wfh9kqfjskv6nmm1j, id: 219776273384, bytes: 4018347353,
       md5: 'b61f34cec3aa69f295fbb593cbd9d443'}
    - {name: images_008.zip, path: images/images_008.zip, bytes: 4017866318,
       sha256: '70357d1a54bb4d39f43b34fdaa5a9b4d8fbac5035ef049ca687b0a981c07ab5c'}
  - - {name: images_009.tar.gz, token: upyy3ml7qdumlgk2rfcvlb9k6gvqq2pj, id: 219782291318, bytes: 4111327929,
       md5: '442a3caa61ae9b64e61c561294d1e183'}
    - {name: images_009.zip, path: images/images_009.zip, bytes: 4110841707,
       sha256: 'bc83a6c194bd4fdd0fbdf99c3799a2222f9f3337a1bf31871184be7b402ab246'}
  - - {name: images_010.tar.gz, token: l6nilvfa9cg3s28tqv1qc1olm3gnz54p, id: 219781375034, bytes: 4181556296,
       md5: '09ec81c4c31e32858ad8cf965c494b74'}
    - {name: images_010.zip, path: images/images_010.zip, bytes: 4181069714,
       sha256: '3b329df9b489d5b49862d1a65fbf976b43f6746287e1a8b8de432ef9145277e2'}
  - - {name: images_011.tar.gz, token: hhq8fkdgvcari67vfhs7ppg2w6ni4jze, id: 219777519815, bytes: 4187084020,
       md5: '499aefc67207a5a97692424cf5dbeed5'}
    - {name: images_011.zip, path: images/images_011.zip, bytes: 4186590070,
       sha256: 'a3a79894a83c225d9d81ded5d2b4a81a245968fc3cfc2e881b08d2053975a564'}
  - - {name: images_012.tar.gz, token: ioqwiy20ihqwyr8pf4c24eazhh281pbu, id: 219778785923, bytes: 2914187733,
       md5: 'dc9fda1757c2de0032b63347a7d2895c'}
    - {name: images_012.zip, path: images/images_012.zip, bytes: 2913827342,
       sha256: 'ab8f1b7c599e7c6eaaa2ee8cb14a8ceb9849e994690889c87dd11be88757a0f9'}
